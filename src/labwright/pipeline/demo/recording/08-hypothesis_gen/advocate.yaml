- text: |-
    {
     "argument": "Use default 5-NN in repeated stratified 5-fold cross-validation, with scalers fitted on training folds and the same folds in all conditions. Compare raw; standardised; standardised with the divisor floored at the median pixel SD; and randomly rescaled pixels with and without standardising.\nExpect standardising to lower accuracy slightly: pixels share a unit, and dividing by a tiny SD makes rare ink dominate distances. The floor should recover most of the loss. With arbitrary scales standardising should help. I am wrong if standardised is no worse than raw, or if the floor recovers nothing.\n"
    }
