- calls:
  - tool: write_paper
    arguments:
      text: |
        # Standardising the pixels lowers nearest-neighbour accuracy on the scikit-learn digits

        ## Abstract

        Standardising the pixels does not improve k-nearest-neighbour (k-NN) classification of the handwritten digits that ship with scikit-learn; it makes it slightly worse. In repeated cross-validation with five neighbours, accuracy fell from [[summary.accuracy_raw.value]]% to [[summary.accuracy_std.value]]%, a difference of [[H1.estimate | .2f]] percentage points (95% CI [[H1.ci_low | .2f]] to [[H1.ci_high | .2f]]). The loss appeared at every number of neighbours tested and after tuning. The pixels already share a unit, and dividing by the standard deviation shifts weight towards rarely inked pixels that individually say little about the class. Near-constant pixels accounted for roughly half of the loss, but this share is imprecise, and the registered test of whether sparing them recovers accuracy was inconclusive. When we gave the pixels synthetic units spanning four decades, standardising gained [[H3.estimate | .1f]] points (95% CI [[H3.ci_low | .1f]] to [[H3.ci_high | .1f]]). On these images, standardisation repairs badly mismatched units but has a cost when there is nothing to repair.

        ## Introduction

        The usual advice is to standardise features before using a distance-based classifier. The scikit-learn documentation gives the general reason: a feature whose variance is orders of magnitude larger than the others might dominate, so that the estimator cannot learn from the rest [@standardscaler]. That is a clear danger when variances reflect arbitrary choices of unit.

        The handwritten digits in scikit-learn are a different case. Each pixel counts the inked cells in an equally sized block of a bitmap, so all pixels have the same unit and the same possible range [@digits_dataset]. Their variances differ because some parts of the image are written on more than others. Equalising the variances might let neglected pixels contribute useful information, or it might amplify stray ink. We measure the net effect, take the transformation apart to find where the effect comes from, and then destroy the common unit to see whether the usual advice holds when its premise does.

        ## Methods

        ### Data and classifier

        The data are [[digits_dataset.n_images]] images of [[digits_dataset.n_pixels]] pixels in ten classes, with integer values from zero to sixteen. They are a copy of the test set of the UCI handwritten digits, to which [[digits_dataset.n_writers]] people contributed [@digits_dataset]. We used the scikit-learn defaults of five neighbours, uniform votes and Euclidean distance [@kneighborsclassifier], with a brute-force search and tied votes going to the lowest label. On one fixed cross-validation shuffle, our raw and standardised predictions had [[describe.sklearn_mismatches.value]] mismatches with those of the library's own classifier and scaling pipeline.

        Standardisation subtracts each pixel's training mean and divides by its training standard deviation (SD), $s_j$; a pixel with zero variance is given a scale of one [@standardscaler]. The mean cancels when two images are subtracted, so the squared distance is

        $$ d^2(x,x') = \sum_j w_j (x_j - x'_j)^2, \qquad w_j^{\mathrm{raw}} = 1, \qquad w_j^{\mathrm{std}} = 1/s_j^2 . $$ {#eq:distance}

        By @eq:distance, a pixel's mean contribution over pairs of training images is $2 w_j s_j^2$. It is proportional to the variance for raw pixels, and equal for all non-constant pixels after standardising. To describe the class information in a pixel we used eta squared, the fraction of its variance that lies between classes. These descriptions use all images and play no part in prediction.

        ### Evaluation

        We ran stratified five-fold cross-validation with [[cv.seeds]] shuffles of the same images, giving [[summary.n_folds.value]] folds shared by the conditions. Scales were fitted on the training part of each fold. We varied the number of neighbours $k$ from [[=1]] to [[=25]], and also tuned it separately for raw and standardised pixels by leave-one-out accuracy within the training part. Two variants, with five folds each, used Manhattan distance and contiguous, unshuffled folds.

        Folds share training images, so their results are not independent. For $J$ paired differences with mean $\bar d$ and variance $v$, we report the corrected resampled t interval

        $$ \bar d \pm t_{J-1} \sqrt{\left(\frac{1}{J} + \frac{1}{4}\right) v}, $$ {#eq:interval}

        where $t_{J-1}$ is the two-sided critical value and the second fraction is the ratio of test to training size. Intervals follow @eq:interval unless marked as bootstrap intervals. Those resample images with predictions held fixed, and so ignore variation in the training set. Differences are in percentage points (pp).

        ### Interventions

        We call a pixel *quiet* if its training SD is below one count, and *active* otherwise. In a factorial design we standardised the quiet pixels, the active pixels, both or neither. A group that was not standardised was divided by the root mean square SD of the active pixels. This keeps the active group's total contribution fixed, and makes the two extreme conditions equivalent to raw and standardised pixels. Further controls centred without scaling, dropped the quiet pixels, moved the SD threshold, divided by the training range (min-max scaling), or permuted the scales among non-constant pixels.

        To create synthetic mismatched units, we multiplied each pixel by a log-uniform random factor, drawn anew for each fold and applied to training and test images alike. The range of the factors spanned up to four decades (powers of ten).

        Three hypotheses about five-neighbour accuracy were registered before the code was written: that standardising raises it (H1, the primary one); that scaling only active pixels beats full standardisation (H2); and that standardising raises it under units spanning four decades (H3). Other comparisons are descriptive, and their intervals are not adjusted for multiplicity.

        ## Results

        ### Standardising lowers accuracy

        Accuracy was [[summary.accuracy_raw.value]]% on raw pixels and [[summary.accuracy_std.value]]% on standardised pixels. The difference was [[H1.estimate | .2f]] pp (95% CI [[H1.ci_low | .2f]] to [[H1.ci_high | .2f]]), so H1 is [[H1.verdict]]. The error rate rose from [[summary.error_raw.value]]% to [[summary.error_std.value]]%. Standardising was worse in [[summary.folds_std_worse.value]] of the [[summary.n_folds.value]] folds and better in [[summary.folds_std_better.value]].

        The loss held at every $k$ tested, with every interval below zero (@fig:figures.accuracy_by_k). Tuning did not remove it: the difference was then [[summary.std_minus_raw_tuned.value | .2f]] pp (95% CI [[summary.std_minus_raw_tuned.ci_low | .2f]] to [[summary.std_minus_raw_tuned.ci_high | .2f]]). The sign was also the same with Manhattan distance, where the estimated loss was smaller, and with contiguous folds, where it was larger (@tbl:controls.variants).

        ![Mean held-out accuracy by number of neighbours (left), and the paired difference with its 95% confidence interval (right).](fig:figures.accuracy_by_k)

        ![Five-neighbour accuracy in two variants with five folds each. The difference is standardised minus raw, with the limits of its 95% confidence interval.](tbl:controls.variants)

        ### Weight moves to less informative pixels

        Standardising gives the largest weights to pixels at the sides of the image, which carry little class information (@fig:figures.pixel_maps). Over all images, [[describe.n_constant.value]] pixels are constant, and the SDs of the others range from [[describe.sd_min_nonconstant.value]] to [[describe.sd_max.value]] counts. Among these, pixels with larger SD tend to have larger eta squared (Spearman correlation [[describe.spearman_sd_eta.value | .2f]]). The raw distance therefore already favours the more informative pixels.

        The [[describe.n_quiet_nonconstant.value]] non-constant quiet pixels are inked in [[describe.pixel_groups.Quiet_0_SD_1.Inked | .1f]]% of images on average. Standardising raises their share of the mean squared distance from [[describe.pixel_groups.Quiet_0_SD_1.Raw_share | .1f]]% to [[describe.pixel_groups.Quiet_0_SD_1.Standardised_share | .1f]]% (@tbl:describe.pixel_groups). Their rare ink becomes extreme: the largest standardised value lies [[describe.max_z.value | .0f]] SDs from the mean.

        ![Each pixel's SD, its relative weight after standardising (log scale), and its between-class variance fraction (eta squared). Constant pixels are white.](fig:figures.pixel_maps)

        ![Non-constant pixels grouped by SD in counts. Weight is relative to a pixel with the root mean square SD of the active pixels. Shares are of the mean squared distance between images.](tbl:describe.pixel_groups)

        ### Near-constant pixels explain part of the loss

        The loss comes from scaling. Centring alone left accuracy unchanged in every fold, and altered [[controls.centring_changed.value]] of [[controls.n_predictions.value]] predictions, presumably through rounding at a distance tie.

        Scaling only the quiet pixels changed accuracy by [[summary.quiet_minus_raw.value | .2f]] pp (95% CI [[summary.quiet_minus_raw.ci_low | .2f]] to [[summary.quiet_minus_raw.ci_high | .2f]]). Averaged over both orders of scaling, these pixels accounted for [[summary.quiet_share.value | .0f]]% of the loss (bootstrap 95% CI [[summary.quiet_share.ci_low | .0f]]% to [[summary.quiet_share.ci_high | .0f]]%), and the active pixels for the remainder. However, only the first of the four steps in @tbl:summary.factorial has an interval that excludes zero. In particular, sparing the quiet pixels recovered [[H2.estimate | .2f]] pp relative to full standardisation (95% CI [[H2.ci_low | .2f]] to [[H2.ci_high | .2f]]), so H2 is [[H2.verdict]]. The bootstrap interval for this contrast excludes zero ([[summary.active_minus_std_boot.ci_low | .2f]] to [[summary.active_minus_std_boot.ci_high | .2f]]), but it omits training variation and was not the registered test.

        ![Change in five-neighbour accuracy along the two paths from raw to standardised pixels, with the limits of each 95% confidence interval. Shares are point estimates.](tbl:summary.factorial)

        The estimated loss shrank as more low-variance pixels were spared (@fig:figures.interventions). Scaling only pixels with an SD of at least four counts differed from raw pixels by [[controls.controls.Scale_only_SD_4.Difference_pp | .2f]] pp (95% CI [[controls.controls.Scale_only_SD_4.95_low | .2f]] to [[controls.controls.Scale_only_SD_4.95_high | .2f]]). This suggests that the remaining loss involves pixels of moderately low variance, though the intervals overlap and this last condition changes the weights little. Dropping quiet pixels from the raw data left accuracy unchanged in every fold. Min-max scaling matched raw accuracy (95% CI for the difference [[controls.controls.Min_max.95_low | .2f]] to [[controls.controls.Min_max.95_high | .2f]] pp).

        Permuting the scales reduced accuracy to [[controls.controls.Permuted_scales.Accuracy]]%. That control lets very large weights fall on frequently inked pixels, so it does not match the distance contributions of standardisation, and we take no support for the mechanism from it.

        ![Five-neighbour accuracy relative to raw pixels, each with its 95% confidence interval. SD is in counts. Points without bars had the same accuracy as raw pixels in every fold. Permuted scales are omitted.](fig:figures.interventions)

        ### Standardising helps when units are mismatched

        With synthetic units spanning four decades, standardising gained [[H3.estimate | .1f]] pp (95% CI [[H3.ci_low | .1f]] to [[H3.ci_high | .1f]]), so H3 is [[H3.verdict]]. The estimated effect changed sign between spreads of half a decade and one decade (@tbl:units.units). The gain arises because the unscaled classifier deteriorates: the random units changed none of the standardised predictions, as expected when each factor cancels against the pixel's SD.

        ![Five-neighbour accuracy with synthetic pixel units. The difference is standardised minus unscaled, with the limits of its 95% confidence interval.](tbl:units.units)

        ## Discussion

        Standardisation is a choice of feature weights, and on these digits it is a slightly worse choice than the original one. It discards differences in variance whether they come from arbitrary units or from the structure of the data. Here variance tends to go with class information, and amplifying the near-constant pixels was enough to lower accuracy. Those pixels are unlikely to be the whole explanation, since the point estimates leave about half of the loss to the reweighting of the others.

        For k-NN on these images we recommend raw pixels; min-max scaling did as well with five neighbours. Standardising became worthwhile once synthetic units were spread over a decade or more. That crossover belongs to these images and this kind of distortion, and is not a general threshold. For other data with a common unit, it seems prudent to treat scaling as a choice to be cross-validated.

        ## Limitations

        All results reuse one small data set, as did a pilot run with other shuffles. The corrected intervals are approximate, and those for the five-fold variants rest on very few differences. Random folds share writers, and without writer identifiers we cannot confirm that contiguous folds separate them; accuracy on new writers may be lower. Our sources give no k-NN accuracy for comparison.

        The division of the loss is imprecise and depends on an arbitrary SD threshold. Quiet pixels have both low class information and extreme standardised values, and no intervention separated these properties; clipping standardised values would be a useful next test. Eta squared describes pixels singly and misses joint information. We did not test distance-weighted votes, other classifiers, or min-max scaling under mismatched units.

        ## Conclusion

        Standardising the pixels lowered k-NN accuracy on the scikit-learn digits at every number of neighbours tested. The pixels already share a unit, and scaling shifts weight towards low-variance pixels that are individually less informative. The usual advice held once we made the units strongly mismatched.
- text: |-
    {
     "answer": "The paper is written and saved, and the checks found no fault."
    }
