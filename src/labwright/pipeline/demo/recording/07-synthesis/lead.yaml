- text: |-
    {
     "known": "k-NN defaults to five neighbours, uniform votes and Euclidean distance [@kneighborsclassifier]. Standardisation divides each centred feature by its training standard deviation so that no feature dominates; exactly constant features get scale 1, and the scaler is sensitive to outliers [@standardscaler]. The digits are 1797 images from 13 writers, with 64 pixels on one 0 to 16 scale; random splits share writers [@digits_dataset]. The sources give no accuracy to compare with and do not disagree.\n",
     "gaps": [
      "The paired effect of standardising on k-NN accuracy on these digits.",
      "Whether nearly constant pixels explain it.",
      "Whether the effect changes when scales are arbitrary."
     ]
    }
