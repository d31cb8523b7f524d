- calls:
  - tool: edit_paper
    arguments:
      edits:
      - old: rarely inked pixels that individually say little about the class.
        new: rarely inked pixels.
      - old: We varied the number of neighbours $k$ from [[=1]] to [[=25]], and also tuned it separately for raw and standardised
          pixels by leave-one-out accuracy within the training part. Two variants, with five folds each, used Manhattan distance
          and contiguous, unshuffled folds.
        new: We set the number of neighbours $k$ to [[=1]], [[=3]], [[=5]], [[=7]], [[=9]], [[=15]] and [[=25]]. We also tuned
          it over this grid, separately for raw and standardised pixels, by leave-one-out accuracy within the training part
          (scaler fitted once on that part; smallest $k$ on ties). Two variants, with five folds each, used Manhattan distance
          (first shuffle only) and contiguous, unshuffled folds.
      - old: or permuted the scales among non-constant pixels.
        new: or permuted the scales among non-constant pixels. When the threshold was moved, to half a count, two or four
          counts, the common divisor was recomputed from the pixels still scaled.
      - old: 'Tuning did not remove it:'
        new: 'Its estimated size ran from [[abs(summary.by_k.7.Difference_pp) | .2f]] to [[abs(summary.by_k.15.Difference_pp)
          | .2f]] pp, with overlapping intervals. Tuning did not remove it:'
      - old: with Manhattan distance, where the estimated loss was smaller, and with contiguous folds, where it was larger
        new: with Manhattan distance and with contiguous folds
      - old: with its 95% confidence interval (right).
        new: 'with its 95% confidence interval (right). Tuned: chosen by leave-one-out accuracy within each training fold.'
      - old: '### Weight moves to less informative pixels'
        new: '### Weight moves to rarely inked pixels'
      - old: which carry little class information
        new: which have low eta squared
      - old: The raw distance therefore already favours the more informative pixels.
        new: 'This partly restates sparsity: a very rarely inked pixel has low eta squared even if its ink always marks the
          same digit, so the correlation does not show that such ink is noise.'
      - old: Quiet_0_SD_1.Inked | .1f]]
        new: Quiet_0_SD_1.Inked | .2f]]
      - old: and the active pixels for the remainder. However, only
        new: and the active pixels for the remainder. That interval omits training variation and is probably too narrow. Only
      - old: (@fig:figures.interventions). Scaling only
        new: (@fig:figures.interventions). At thresholds of half a count, one and two counts, the differences from raw pixels
          were [[controls.controls.Scale_only_SD_0p5.Difference_pp | .2f]], [[summary.active_minus_raw.value | .2f]] and [[controls.controls.Scale_only_SD_2.Difference_pp
          | .2f]] pp. Scaling only
      - old: ' Dropping quiet pixels from the raw data left accuracy unchanged in every fold. Min-max'
        new: |2-


          Dropping the quiet pixels and standardising the rest gave a difference from raw pixels of [[controls.controls.Drop_quiet_standardised.Difference_pp | .2f]] pp (95% CI [[controls.controls.Drop_quiet_standardised.95_low | .2f]] to [[controls.controls.Drop_quiet_standardised.95_high | .2f]]). Dropping them from the raw data left accuracy unchanged in every fold, as expected from their tiny share of the raw distance. Min-max
      - old: '[[controls.controls.Min_max.95_high | .2f]] pp).'
        new: '[[controls.controls.Min_max.95_high | .2f]] pp). It gives the same divisor to all pixels that span the full
          range, so this does not show that it is safe in general.'
      - old: (@tbl:units.units)
        new: (@fig:figures.units_sweep)
      - old: the random units changed none of the standardised predictions,
        new: its accuracy fell to [[units.units.4p0.Unscaled]]% at four decades, while the random units changed none of the
          standardised predictions,
      - old: '![Five-neighbour accuracy with synthetic pixel units. The difference is standardised minus unscaled, with the
          limits of its 95% confidence interval.](tbl:units.units)'
        new: '![Gain in five-neighbour accuracy from standardising at each spread of the synthetic pixel units, with its 95%
          confidence interval.](fig:figures.units_sweep)'
      - old: Here variance tends to go with class information, and amplifying the near-constant pixels was enough to lower
          accuracy. Those pixels are unlikely to be the whole explanation, since the point estimates leave about half of the
          loss to the reweighting of the others.
        new: Here, amplifying the near-constant pixels was enough to lower accuracy. That may be because their ink says little
          about the class, or because rare, extreme standardised values dominate individual distances whatever they say; our
          interventions do not distinguish these. The point estimates leave about half of the loss to the active pixels, but
          their contribution is not established, as its corrected intervals include zero.
      - old: both low class information and
        new: both low eta squared and
      - old: low-variance pixels that are individually less informative.
        new: rarely inked pixels, whose amplification accounts for part of the loss.
- text: |-
    {
     "answer": "Methods review: (1) Added the sparsity caveat, removed \"less informative\" claims, and named the rival explanation in the Discussion. (2) Only the sign is claimed for Manhattan; Methods says first shuffle only. (3) Both nulls are qualified, and drop-then-standardise is reported. (4) Added the k grid, tuning details and recomputed divisor. The units table is rounded twice and cannot be regenerated now, so the figure of the same sweep replaces it; H3's limit is printed from the registered estimate only.\nResults review: (1) The active pixels' contribution is now \"not established\", and the share's interval is flagged. (2) As above. (3) Threshold estimates are given in order in the text; both drop controls are described. (4) H3 as above; the inked fraction has the table's precision. (5) Added the range across k and defined \"tuned\".\n"
    }
