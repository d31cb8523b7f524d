- text: |-
    {
     "findings": [
      "On scikit-learn's digits, standardising lowered 5-NN accuracy from 98.6% to 97.6% (−1.02 points, 95% CI −1.82 to −0.21), with a loss at every k tested.",
      "Near-constant pixels accounted for roughly half of the loss from standardising the digits, but the registered test of sparing them was inconclusive.",
      "With synthetic pixel units spanning four decades, standardising the digits gained 20.0 points (95% CI 11.9 to 28.2)."
     ],
     "lessons": [
      "Include a clipping control to separate extreme standardised values from low class information.",
      "Eta squared is low by construction for very sparse features, so it cannot show that they are noise.",
      "Permuting scales across features does not match their distance contributions and is a poor control for standardisation.",
      "Use data with writer identifiers to measure accuracy on new writers."
     ]
    }
