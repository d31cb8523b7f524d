- calls:
  - tool: edit_paper
    arguments:
      edits:
      - old: with the variance corrected for overlap between splits.
        new: with $n - 1$ degrees of freedom for $n$ splits. To correct for overlap between splits, the variance of the mean
          difference is $s^2 (1/n + f/(1 - f))$, where $s$ is the SD of the differences. The test fraction $f$ is one fifth
          for random splits and one tenth for the contiguous folds used below.
      - old: It closed roughly [[figures.gap_closed_drop_pct.mean | .0f]]% of the gap, and the gain of [[figures.drop_gain_std.value
          | ci]] points is
        new: It raised standardised accuracy from [[figures.default_std.mean | .1f]]% to [[figures.drop_std.mean | .1f]]%
          and left raw accuracy at [[figures.drop_raw.mean | .1f]]%. The gap narrowed from [[abs(H1.estimate) | .2f]] to [[abs(figures.drop_std_minus_raw.value)
          | .2f]] points (@tbl:figures.summary_2), or by roughly [[figures.gap_closed_drop_pct.mean | .0f]]%. The gain in
          standardised accuracy, [[figures.drop_gain_std.value | ci]] points, is
      - old: Limiting the rescaling of the lower-spread half recovered
        new: Flooring each divisor at the median pixel standard deviation, which moves half the pixels back towards their
          raw weights, recovered
      - old: '[[figures.tuned_std_minus_raw.value | ci]]'
        new: '[[figures.tuned_std_minus_raw.value | ci .2f]]'
      - old: '[[figures.blocks_std_minus_raw.value | ci]]'
        new: '[[figures.blocks_std_minus_raw.value | ci .2f]]'
      - old: '[[figures.units_std_minus_raw.value | ci]]'
        new: '[[figures.units_std_minus_raw.value | ci .2f]]'
      - old: '%, while standardised accuracy stayed at'
        new: '%. Standardising and min-max scaling cancel such factors by construction for pixels that vary in training, so
          standardised accuracy stayed at'
      - old: Min-max scaling reached
        new: Min-max scaling likewise stayed at
      - old: (c) The share of its variance that
        new: '(c) Class variance: the share of each varying pixel''s variance that'
      - old: better (@fig:figures.pixels)
        new: better (@fig:figures.pixels, panel c)
      - old: Standardising has lower mean accuracy
        new: Standardised pixels give lower mean accuracy
      - old: Entries are means over
        new: Entries are mean test accuracies over
      - old: corrected 95% CIs. The default number of neighbours is used unless tuned.
        new: 95% CIs corrected for overlap between splits. We use $k = [[kneighborsclassifier.default_k]]$ unless tuned.
      - old: corrected pointwise 95% CI.
        new: pointwise 95% CI, corrected for overlap between splits.
      - old: $ [@kneighborsclassifier]. Our
        new: $ neighbours [@kneighborsclassifier]. Our
      - old: '*quiet* if'
        new: '*quiet* (nearly constant) if'
      - old: Standardising spoiled
        new: Across the [[data.images.mean]] images in these folds, standardising spoiled
- text: |-
    {
     "answer": "All nine points are met: (1) variance formula, degrees of freedom and test fractions stated; (2) removal baselines and gap given; (3) abstract reworded; (4) differences set to two decimals; (5) invariance by construction stated; (6, 7) captions revised; (8) k and quiet defined; (9) denominator added."
    }
