- text: |-
    {
     "outline": "# Standardising the pixels lowers nearest-neighbour accuracy on the scikit-learn digits\n- Abstract: the loss, the partial mechanism, the units control.\n- Introduction: the advice [@standardscaler]; shared unit [@digits_dataset].\n- Methods: weighted distance, classifier [@kneighborsclassifier], folds, factorial, controls, corrected intervals.\n- Results: H1 refuted, across k (figures.accuracy_by_k, summary.by_k); weights (figures.pixel_maps, describe.pixel_groups); interventions and H2 inconclusive (summary.factorial, figures.interventions); H3 supported (units.units).\n- Discussion: recommendation.\n- Limitations: one data set, shared writers, approximate intervals, mechanism partly resolved.\n"
    }
