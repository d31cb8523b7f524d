- calls:
  - tool: edit_paper
    arguments:
      edits:
      - old: and left the accuracy on raw pixels unchanged. When we gave the pixels artificial, unequal scales, standardising
          instead gained [[H3.estimate | .1f]] points.
        new: and left the accuracy on raw pixels unchanged; with nine or fifteen neighbours it closed much less of the gap.
          When we multiplied the pixels by random factors between a tenth and ten, standardising instead gained [[H3.estimate
          | .1f]] points (95% CI over seeds [[H3.ci_low | .1f]] to [[H3.ci_high | .1f]]).
      - old: Each was tested with a paired t test over seeds, with Holm's correction across the three.
        new: Each was tested with a two-sided paired t test over seeds, with Holm's correction across the three. The pruning
          cut-off, which equals the smallest step in a pixel's value, was fixed with the hypotheses. We ran a pilot on the
          same images with other seeds, and changed nothing after it.
      - old: Intervals over seeds reflect only
        new: Intervals and p values over seeds reflect only
      - old: (95% CI over seeds [[H1.ci_low | .2f]] to [[H1.ci_high | .2f]]; adjusted $p = [[H1.p_adjusted]]$). The interval
          over images is wider, from [[report.effect_all.ci_low | .2f]] to [[report.effect_all.ci_high | .2f]], but also excludes
          zero.
        new: (95% CI over images [[report.effect_all.ci_low | .2f]] to [[report.effect_all.ci_high | .2f]]; @fig:report.effects).
          It was stable across splits (95% CI over seeds [[H1.ci_low | .2f]] to [[H1.ci_high | .2f]]; adjusted $p = [[H1.p_adjusted]]$).
      - old: confidence intervals over seeds.](fig:cv.accuracy)
        new: |-
          confidence intervals over seeds for each condition, not for the paired differences.](fig:cv.accuracy)

          ![Paired changes in accuracy with five neighbours, with 95% confidence intervals from the bootstrap over images. The interval for rescaled pixels omits the variation between draws of the scale factors; the text gives the wider interval over seeds.](fig:report.effects)
      - old: (95% CI over seeds [[H2.ci_low | .2f]] to [[H2.ci_high | .2f]]; adjusted $p = [[H2.p_adjusted]]$; interval over
          images [[report.prune_standardised.ci_low | .2f]] to [[report.prune_standardised.ci_high | .2f]])
        new: (95% CI over images [[report.prune_standardised.ci_low | .2f]] to [[report.prune_standardised.ci_high | .2f]];
          over seeds [[H2.ci_low | .2f]] to [[H2.ci_high | .2f]], adjusted $p = [[H2.p_adjusted]]$)
      - old: They thus do harm once they are magnified, and have
        new: With five neighbours, they thus do harm once they are magnified, and have
      - old: Pruning also recovered a smaller part of the gap at the two largest numbers of neighbours (@tbl:report.by_k).
        new: The share is also specific to five neighbours. Pruning recovered only [[report.by_k.Pruned_standardised.k_9 -
          report.by_k.Standardised.k_9 | .2f]] of the [[report.by_k.Raw.k_9 - report.by_k.Standardised.k_9 | .2f]] points
          lost with nine neighbours, and [[report.by_k.Pruned_standardised.k_15 - report.by_k.Standardised.k_15 | .2f]] of
          the [[report.by_k.Raw.k_15 - report.by_k.Standardised.k_15 | .2f]] lost with fifteen, leaving most of the loss unexplained
          there (@tbl:report.by_k).
      - old: One possibility is that pixels somewhat above our cut-off are also given too much weight; varying the cut-off
          would test this.
        new: 'It need not be a different mechanism: a few pixels somewhat above our cut-off are still strongly up-weighted
          (@fig:report.shares), and varying the cut-off would test their role. Several pixels lie close to the cut-off, so
          the pruned set can differ between folds.'
- text: |-
    {
     "answer": "Methods 1, results 1: the abstract and Results now limit the share to five neighbours and give the recovery at nine and fifteen.\nMethods 2: tests are called two-sided, the caveat covers p values, and image intervals lead.\nMethods 3: the pilot and the prior choice of cut-off are stated.\nMethods 4, results 3: the abstract gives the interval and range of factors.\nResults 2: added the paired-differences figure and clarified the accuracy caption.\nResults 4: the Discussion notes the pixels near and above the cut-off.\n"
    }
