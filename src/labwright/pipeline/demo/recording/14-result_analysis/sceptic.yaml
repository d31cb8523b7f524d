- text: |-
    {
     "argument": "The direction is sound and all requirements have evidence. Cautions: the mechanism is partial, with −0.412 points left unexplained; the share removed has a wide interval, uses one cut-off and is smaller at k = 9 and 15. Seed intervals cover splits only; the image bootstrap ignores writer clustering and refitting. The rescaling gain depends on an invented spread, and its bar in report.effects omits variation in scales, so is too narrow: prefer cv.accuracy and the seed interval. Identical rows are expected (algebra for rescaling; negligible raw weight for pruning), not bugs. One data set with shared writers cannot establish a rule for all same-unit features.\n"
    }
