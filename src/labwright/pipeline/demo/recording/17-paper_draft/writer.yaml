- calls:
  - tool: write_paper
    arguments:
      text: |
        # Standardising pixels lowers nearest-neighbour accuracy on the scikit-learn digits

        ## Abstract

        Features are usually standardised before distance-based classification. We tested whether this helps k-nearest neighbours on the scikit-learn handwritten digits. It does not. Over ten paired splits, mean accuracy fell from [[figures.default_raw.mean | .1f]]% with raw pixels to [[figures.default_std.mean | .1f]]% with standardised pixels, a change of [[H1.estimate, H1.ci_low, H1.ci_high | ci]] percentage points (95% CI). The pixels already share a unit, and those with more spread tend to carry more class information. Standardising gives extra weight to the less informative, low-spread pixels. Limiting the rescaling of the lower-spread half recovered roughly [[figures.gap_closed_floor_pct.mean | .0f]]% of the loss. Removing only the nearly constant pixels recovered roughly [[figures.gap_closed_drop_pct.mean | .0f]]%, a gain not distinguishable from zero. When we gave the pixels artificial, unequal units, standardising did help, as did min-max scaling. Rescaling corrects arbitrary units; these pixels are best left as they are.

        ## Introduction

        The case for standardising is that a feature with a very large variance can dominate the others [@standardscaler]. The k-nearest-neighbour classifier (k-NN) seems a natural beneficiary, since it labels a sample by a vote of the closest training samples [@kneighborsclassifier]. But a large variance may reflect useful signal rather than an arbitrary unit. We measure the effect of standardising on handwritten digits, and then alter the pixel weights and units to explain it.

        ## Data and method

        The data are [[data.images.mean]] images of ten digits, each with [[data.pixels.mean]] pixels [@digits_dataset]. Every pixel counts the inked cells in a block of a larger bitmap, from zero to [[data.max_count.mean]]. We call a pixel *quiet* if its standard deviation (SD) is below one count. Over all images, [[data.quiet_pixels.mean]] pixels are quiet, including [[data.constant_pixels.mean]] that are constant.

        Centring cancels in a Euclidean distance, so each scaling acts only through a divisor $a_j$ for pixel $j$:

        $$ d^2(x, x') = \sum_j \frac{(x_j - x'_j)^2}{a_j^2}. $$ {#eq:distance}

        *Raw* pixels have $a_j = 1$ in @eq:distance. *Standardised* pixels use the SD, or one if the pixel is constant [@standardscaler]. *Floored* scaling, a diagnostic, uses the larger of the pixel's SD and the median SD over pixels. *Min-max* scaling uses the range, again with one for constant pixels. For classification, all divisors and the choice of quiet pixels came from training images alone.

        We used uniform votes and the default $k = [[kneighborsclassifier.default_k]]$ [@kneighborsclassifier]. Our NumPy implementation gave the same predictions as scikit-learn on one check split, for both raw and standardised pixels. All scalings shared ten stratified random splits, each with [[data.n_train.mean]] training and [[data.n_test.mean]] test images. Differences are in percentage points. Brackets give 95% CIs from paired t statistics, with the variance corrected for overlap between splits.

        We registered two hypotheses: that standardising lowers accuracy (H1), and that floored scaling is more accurate than standardising (H2). Their p-values are two-sided and Holm-adjusted. All other comparisons are exploratory.

        ## Results

        ### Standardising costs about one point of accuracy

        Raw pixels gave [[figures.default_raw.mean | .1f]]% accuracy and standardised pixels [[figures.default_std.mean | .1f]]% (@tbl:figures.summary_2). The difference was [[H1.estimate, H1.ci_low, H1.ci_high | ci]] points, so H1 is [[H1.verdict]] (adjusted p = [[H1.p_adjusted]]). Standardising was worse in all [[figures.splits_std_worse.mean]] splits. It raised the error rate from [[100 - figures.default_raw.mean | .1f]]% to [[100 - figures.default_std.mean | .1f]]%.

        ![Standardising has lower mean accuracy than raw pixels except under artificial units. Entries are means over ten random splits, or ten contiguous folds in the last row; brackets are corrected 95% CIs. The default number of neighbours is used unless tuned.](tbl:figures.summary_2)

        Mean accuracy was lower after standardising at every $k$ from one to [[=15]] (@fig:figures.accuracy_k). We also tuned $k$ over this range for each scaling, by leave-one-out validation within the training images. The loss persisted, with a difference of [[figures.tuned_std_minus_raw.value | ci]] points.

        ![Standardising lowers mean accuracy at every number of neighbours tried. (a) Mean test accuracy over ten splits. (b) Paired differences for single splits (dots, which may coincide), with their mean and corrected pointwise 95% CI.](fig:figures.accuracy_k)

        The loss also held in ten unshuffled, contiguous folds, which test each image once. The difference there was [[figures.blocks_std_minus_raw.value | ci]] points. Standardising spoiled [[figures.blocks_broken.mean]] correct predictions and repaired [[figures.blocks_repaired.mean]] wrong ones.

        ### Standardising shifts weight to less informative pixels

        Pixels with more spread tend to separate the digits better (@fig:figures.pixels). A raw pixel contributes to the mean squared distance between images in proportion to its variance, so raw distances already favour informative pixels. Standardising makes all varying pixels contribute equally.

        ![Standardising gives more weight to pixels with little class information. (a) Pixel SD; crosses mark quiet pixels. (b) Each varying pixel's share of the mean squared distance between images. (c) The share of its variance that lies between digit classes. Dotted lines mark the threshold for quiet pixels. All panels describe the full data set.](fig:figures.pixels)

        The quiet pixels, at the left and right edges, are the extreme case. Their share of the mean squared distance rises from [[figures.quiet_share_pct_raw.mean | .1f]]% to [[figures.quiet_share_pct_std.mean | .1f]]%. Yet for those that vary, only [[figures.class_variance_quiet_pct.mean | .0f]]% of the variance lies between classes on average, against [[figures.class_variance_other_pct.mean | .0f]]% for the pixels that are not quiet.

        Flooring the divisor improved on standardising by [[H2.estimate, H2.ci_low, H2.ci_high | ci]] points, so H2 is [[H2.verdict]] (adjusted p = [[H2.p_adjusted]]). This closes roughly [[figures.gap_closed_floor_pct.mean | .0f]]% of the gap to raw pixels. However, the floor changes half the divisors and moves the weights back towards the raw ones, so some recovery is built in.

        Removing only the quiet pixels is the more targeted test. It closed roughly [[figures.gap_closed_drop_pct.mean | .0f]]% of the gap, and the gain of [[figures.drop_gain_std.value | ci]] points is not distinguishable from zero. Both fractions are ratios of small, noisy differences. They suggest that the loss comes from low-spread pixels broadly, with the quiet ones only a partial cause.

        ### Rescaling helps when units are arbitrary

        To test the premise of the usual advice, we multiplied each pixel by a random factor, drawn anew for each split. The factors were log-uniform between one tenth and ten. Raw accuracy fell to [[figures.units_raw.mean | .1f]]%, while standardised accuracy stayed at [[figures.units_std.mean | .1f]]%. Standardising now gained [[figures.units_std_minus_raw.value | ci]] points.

        This shows a need for some rescaling, not for unit variance in particular. Min-max scaling reached [[figures.units_minmax.mean | .1f]]% under the artificial units, and matched raw accuracy on the original data (@tbl:figures.summary_2). It largely preserves the original weights, because [[figures.full_range_pixels.mean]] of the [[data.pixels.mean]] pixels span the same full range.

        ## Discussion

        For Euclidean k-NN on these digits, use the raw pixels. They share a unit, and their differences in spread carry information that standardising discards. The floor helps to diagnose this but showed no gain over raw pixels. Where units are arbitrary, rescale, and compare scalings by validation. The success of min-max scaling on bounded pixels need not extend to unbounded features with outliers.

        The images come from only [[digits_dataset.writers]] writers [@digits_dataset], whose identities are not supplied. Random splits therefore share writers between training and testing, and contiguous folds need not separate them. Raw accuracy was lower in those folds, at [[figures.blocks_raw.mean | .1f]]%, so the random splits may overstate accuracy for new writers. Our intervals describe resampling of this one data set, with one distance and one voting rule.
- text: |-
    {
     "answer": "Standardising lowers k-NN accuracy on the digits by about one point, because it upweights less informative low-spread pixels that already share a unit.",
     "requirements": [
      {
       "requirement": "R1",
       "met_by": [
        "tbl:figures.summary_2",
        "H1.estimate"
       ]
      },
      {
       "requirement": "R2",
       "met_by": [
        "fig:figures.accuracy_k",
        "figures.tuned_std_minus_raw.value"
       ]
      },
      {
       "requirement": "R3",
       "met_by": [
        "fig:figures.pixels",
        "figures.quiet_share_pct_std.mean"
       ]
      },
      {
       "requirement": "R4",
       "met_by": [
        "H2.estimate",
        "figures.gap_closed_floor_pct.mean",
        "figures.gap_closed_drop_pct.mean"
       ]
      },
      {
       "requirement": "R5",
       "met_by": [
        "figures.units_std_minus_raw.value",
        "Discussion"
       ]
      },
      {
       "requirement": "R6",
       "met_by": [
        "figures.blocks_std_minus_raw.value",
        "Discussion"
       ]
      }
     ]
    }
