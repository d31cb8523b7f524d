- text: |-
    {
     "hypotheses": [
      "Standardising the pixels gives higher held-out 5-NN accuracy than raw pixels.",
      "Standardising after dropping nearly constant pixels (training SD below 1) gives higher accuracy than standardising all pixels.",
      "When pixels have arbitrary unequal scales, standardising gives higher accuracy than not standardising."
     ],
     "theory": "Squared distance is sum_j w_j (x_j - x'_j)^2, with w_j = 1 for raw and 1/s_j^2 for standardised pixels (s_j the training SD). Centring cancels. A pixel's expected contribution is 2 w_j s_j^2, so standardising gives nearly constant pixels the same share as others, concentrated in rare images. We expect the first hypothesis to fail. Rescaling by a_j gives w_j = a_j^2, which standardising cancels except for pixels constant in training.\n\nFor each seed: make stratified 5-fold splits; draw a_j = 10^U(-1,1); in each fold fit the transform on training data (raw, standardised, each with pixels of SD < 1 dropped, rescaled, rescaled then standardised); fit 5-NN; pool held-out accuracy. Compare paired by seed. Seed intervals cover split noise only; add an image bootstrap and a check of other k. Writers are shared across folds.\n"
    }
