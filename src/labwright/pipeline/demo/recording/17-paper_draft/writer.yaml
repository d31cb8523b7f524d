- calls:
  - tool: write_paper
    arguments:
      text: |
        # Standardising pixels makes nearest neighbours slightly less accurate on the scikit-learn digits

        ## Abstract

        Standardising the pixels does not improve k-nearest-neighbour classification of the handwritten digits that ship with scikit-learn. In repeated cross-validation with five neighbours, accuracy fell from [[cv.Raw.accuracy.mean | .2f]]% to [[cv.Standardised.accuracy.mean | .2f]]%, a change of [[H1.estimate | .2f]] percentage points (95% CI over images [[report.effect_all.ci_low | .2f]] to [[report.effect_all.ci_high | .2f]]). Part of the reason is that standardising gives nearly constant pixels as large a share of the distance as any other pixel. Removing those pixels closed [[report.share_removed.value | .0f]]% of the gap (95% CI [[report.share_removed.ci_low | .0f]]% to [[report.share_removed.ci_high | .0f]]%) and left the accuracy on raw pixels unchanged. When we gave the pixels artificial, unequal scales, standardising instead gained [[H3.estimate | .1f]] points. Standardising thus protects against arbitrary units, but has a small cost on these data, whose features already share a unit.

        ## Introduction

        The usual advice is to standardise features before using a classifier that depends on distances. The scikit-learn documentation gives the general reason for scaling: a feature whose variance is orders of magnitude larger than the others may dominate an estimator's objective [@standardscaler]. The argument is persuasive when features are measured in unrelated units, because their relative variances then reflect a choice of units and need not say anything about their usefulness.

        The handwritten digits bundled with scikit-learn are a different case. Every feature is a count of the on pixels in an equally sized block of a bitmap, so all features have the same unit and the same possible range [@digits_dataset]. A pixel with a small variance is one that hardly changes from image to image. Dividing by its standard deviation magnifies what little change there is.

        We ask whether standardising improves the accuracy of k-nearest neighbours (k-NN) on these digits, and why or why not. We compare raw and standardised pixels on the same splits, test an explanation by removing the nearly constant pixels, and then impose arbitrary units to recreate the situation for which the advice is meant.

        ## Methods

        ### Data and classifier

        The data are [[data.n_images.mean]] images of [[data.n_pixels.mean]] pixels each, in ten classes, and come from [[digits_dataset.n_writers]] writers [@digits_dataset]. We used five neighbours, uniform votes and Euclidean distance, which are the defaults in scikit-learn [@kneighborsclassifier]. Nothing was tuned. We implemented the classifier in NumPy, giving ties in distance to the earlier image and ties in the vote to the lower digit. On one fixed five-fold split, its predictions agreed with those of scikit-learn for every image, with both raw and standardised pixels.

        ### Scaling as weighting

        Standardisation subtracts each feature's training mean and divides by its training standard deviation (SD); a feature with no variance keeps a scale of one [@standardscaler]. The mean cancels in the difference between two images, so the squared distance between images $x$ and $x'$ is

        $$ d^2(x, x') = \sum_j w_j (x_j - x'_j)^2, $$ {#eq:distance}

        with $w_j = 1$ for raw pixels and $w_j = 1/s_j^2$ for standardised pixels, where $s_j$ is the SD of pixel $j$. Averaged over pairs of training images, pixel $j$ contributes $2 w_j s_j^2$ to @eq:distance. Raw pixels therefore contribute in proportion to their variance, whereas after standardising every pixel that varies at all contributes equally. We computed these shares on the whole data set, as a description only.

        ### Conditions

        We crossed raw and standardised pixels with three versions of the data, giving six conditions. The first version is the data as shipped. In the *pruned* version, we removed pixels whose training SD was below one count, and we call these pixels nearly constant. In the *rescaled* version, a synthetic manipulation, each pixel was multiplied by its own random factor, the same for all images:

        $$ a_j = 10^{u_j}, \qquad u_j \sim \mathrm{Uniform}(-1, 1). $$ {#eq:scales}

        Each condition was evaluated by stratified five-fold cross-validation, repeated with [[cv.seeds]] seeds. The seed determined the folds and the factors in @eq:scales, and all conditions shared the same folds. Means, SDs and the choice of pixels to prune came from the training folds alone. Accuracy is the percentage of all images classified correctly when held out.

        ### Hypotheses and uncertainty

        We fixed three hypotheses before writing the code: that standardising raises accuracy (H1, the primary hypothesis); that pruning raises the accuracy of the standardised classifier (H2); and that standardising raises accuracy on rescaled pixels (H3). Each was tested with a paired t test over seeds, with Holm's correction across the three.

        Intervals over seeds reflect only the choice of folds and scale factors, because every seed reuses the same images. We therefore also give paired percentile bootstrap intervals over images. For these we averaged each image's correctness over seeds and resampled the images [[=4000]] times, holding the fitted classifiers fixed. The share of the gap removed by pruning is one minus the ratio of the standardisation effect on pruned pixels to that on all pixels. Its interval uses the resamples in which standardising lowered accuracy, which was all of them.

        ## Results

        ### Standardising lowers accuracy

        Accuracy was [[cv.Raw.accuracy.mean | .2f]]% with raw pixels and [[cv.Standardised.accuracy.mean | .2f]]% with standardised pixels (@fig:cv.accuracy). The hypothesis that standardising helps, H1, is [[H1.verdict]]: the paired difference was [[H1.estimate | .2f]] percentage points (95% CI over seeds [[H1.ci_low | .2f]] to [[H1.ci_high | .2f]]; adjusted $p = [[H1.p_adjusted]]$). The interval over images is wider, from [[report.effect_all.ci_low | .2f]] to [[report.effect_all.ci_high | .2f]], but also excludes zero. The loss is small in absolute terms, yet it raises the error rate from [[100 - cv.Raw.accuracy.mean | .2f]]% to [[100 - cv.Standardised.accuracy.mean | .2f]]%.

        ![Held-out accuracy with five neighbours in the six conditions. Small dots are single seeds, markers are means, and bars are 95% confidence intervals over seeds.](fig:cv.accuracy)

        The direction does not hinge on using five neighbours. Mean accuracy was lower with standardised than with raw pixels at every number of neighbours that we tried (@tbl:report.by_k). These further comparisons are descriptive, and we did not test them.

        ![Mean held-out accuracy over seeds, by condition and number of neighbours k.](tbl:report.by_k)

        ### Nearly constant pixels explain part of the loss

        Standardising moves much of the distance onto pixels that barely vary (@fig:report.shares). Over the whole data set, [[data.n_low_sd.mean]] pixels have an SD below one count, including [[data.n_constant.mean]] that are exactly constant. Together they supply [[data.low_sd_share_raw_pct.mean | .1f]]% of the mean squared distance between raw images, but [[data.low_sd_share_standardised_pct.mean | .1f]]% after standardising. The smallest nonzero SD is [[data.min_nonzero_sd.mean]] counts and the largest is [[data.max_sd.mean]], so the same change in ink is weighted very differently in different pixels.

        ![Each pixel's share of the mean squared distance between images, against its standard deviation over the whole data set. The shaded band marks the nearly constant pixels.](fig:report.shares)

        Pruning these pixels raised the accuracy of the standardised classifier by [[H2.estimate | .2f]] points, so H2 is [[H2.verdict]] (95% CI over seeds [[H2.ci_low | .2f]] to [[H2.ci_high | .2f]]; adjusted $p = [[H2.p_adjusted]]$; interval over images [[report.prune_standardised.ci_low | .2f]] to [[report.prune_standardised.ci_high | .2f]]). With raw pixels and five neighbours, pruning left accuracy identical on every seed, which is consistent with the tiny share of raw distance that these pixels carry. They thus do harm once they are magnified, and have no measurable effect on accuracy otherwise.

        Pruning removed [[report.share_removed.value | .0f]]% of the gap between raw and standardised pixels (95% CI over images [[report.share_removed.ci_low | .0f]]% to [[report.share_removed.ci_high | .0f]]%). It did not remove all of it: on pruned pixels, standardising still changed accuracy by [[report.effect_pruned.value | .2f]] points (95% CI over images [[report.effect_pruned.ci_low | .2f]] to [[report.effect_pruned.ci_high | .2f]]). Pruning also recovered a smaller part of the gap at the two largest numbers of neighbours (@tbl:report.by_k).

        ### With arbitrary scales, standardising helps

        On rescaled pixels, standardising raised accuracy from [[cv.Rescaled_raw.accuracy.mean | .2f]]% to [[cv.Rescaled_standardised.accuracy.mean | .2f]]%, so H3 is [[H3.verdict]] (difference [[H3.estimate | .1f]] points; 95% CI over seeds [[H3.ci_low | .1f]] to [[H3.ci_high | .1f]]; adjusted $p = [[H3.p_adjusted]]$). We quote the interval over seeds here because it includes the variation between draws of the scale factors. Without standardising, accuracy ranged from [[cv.Rescaled_raw.accuracy.min | .1f]]% to [[cv.Rescaled_raw.accuracy.max | .1f]]% across seeds.

        Standardised accuracy was identical with and without rescaling. This is expected, since multiplying a pixel by a positive factor multiplies its SD by the same factor, and the two cancel. The agreement is a check on the implementation, and is not independent evidence.

        ## Discussion

        Standardising discards the relative scales of the features, whether those scales were useful or harmful. It gave the same accuracy from both of our starting points. That accuracy was far better than the one obtained with arbitrary units, and slightly worse than the one obtained with the original counts. The gain on rescaled pixels fits the documented concern that features of large variance can dominate [@standardscaler]. The loss on the original pixels shows that unequal variances alone are not a sufficient reason to standardise.

        The scaler's safeguard for constant features does not prevent this loss, because it applies to features with no variance [@standardscaler], and a pixel that is almost always blank still has some. We did not identify the cause of the loss that remains after pruning. One possibility is that pixels somewhat above our cut-off are also given too much weight; varying the cut-off would test this.

        ## Limitations

        The evidence comes from one small data set, with Euclidean distance and uniform votes. It does not establish that standardising hurts whenever features share a unit, since in other data a feature of low variance may be the informative one. The sources that we consulted give no accuracy with which to compare ours.

        The data carry no writer labels, and random folds can put the same writer in both training and test sets. Neither the accuracies nor their differences need hold for new writers. The bootstrap treats images as independent and ignores the variation from refitting, so its intervals may be too narrow.

        We tried one pruning cut-off, and the share of the gap that it removes is imprecise and depends on the number of neighbours. The gain on rescaled pixels rests on few draws from a spread of scales that we chose, so its size should not be carried over to real data with mixed units.

        ## Conclusion

        For k-NN on the scikit-learn digits, raw pixels are the better choice. Standardising costs about one percentage point of accuracy, partly because it magnifies nearly constant pixels. It helps when the same pixels are put in arbitrary units. Where features already share a unit, it is worth comparing both options by cross-validation before following the usual advice.
- calls:
  - tool: edit_paper
    arguments:
      edits:
      - old: about one percentage point of
        new: '[[abs(H1.estimate) | .2f]] percentage points of'
- text: |-
    {
     "answer": "The paper is saved and passes the checks."
    }
