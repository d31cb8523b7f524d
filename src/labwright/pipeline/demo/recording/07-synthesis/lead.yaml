- text: |-
    {
     "known": "StandardScaler centres each feature and divides by its training standard deviation, leaving constant features unscaled. It is meant to stop large-variance features dominating and is sensitive to outliers [@standardscaler]. Default k-NN uses five neighbours, uniform votes and Euclidean distance; ties depend on training order [@kneighborsclassifier]. The 1797 digits have 64 pixels that share a unit and the range 0..16, and come from 13 writers, so random splits share writers [@digits_dataset]. The sources report no accuracies and do not disagree.\n",
     "gaps": [
      "The sign and size of the effect of standardisation on k-NN accuracy on these digits, across k.",
      "Whether any effect comes from amplifying near-constant pixels or from reweighting the others.",
      "Whether standardisation helps once the pixels no longer share a unit."
     ]
    }
