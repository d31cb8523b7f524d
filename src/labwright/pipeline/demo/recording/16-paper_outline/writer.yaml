- text: |-
    {
     "outline": "# Standardising pixels makes nearest neighbours slightly less accurate on the scikit-learn digits\n- Abstract: loss, partial cause, reversal with arbitrary scales.\n- Introduction: the advice [@standardscaler]; pixels share a unit [@digits_dataset].\n- Methods: weighted distance, six conditions, classifier [@kneighborsclassifier], validation, two kinds of interval.\n- Results: H1 refuted (cv.accuracy, report.by_k); H2 supported (report.shares, share_removed, residual); H3 supported; explain the identical pairs.\n- Discussion and limitations: advice; one data set, shared writers, one cut-off, invented scales.\n"
    }
