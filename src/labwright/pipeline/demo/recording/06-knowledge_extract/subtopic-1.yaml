- text: |-
    {
     "review": "The classifier defaults to five neighbours, uniform votes and Euclidean distance [@kneighborsclassifier]. Standardisation subtracts each feature's training mean and divides by its training standard deviation; a zero-variance feature gets a scale of 1. The stated rationale is that a feature with much larger variance may dominate. The scaler is sensitive to outliers [@standardscaler]. The passages read do not discuss ties or nearly constant features.\n",
     "evidence": [
      {
       "source": "standardscaler",
       "kind": "pitfall",
       "point": "Only exactly constant features are guarded.",
       "quote": "If a variance is zero, we can't achieve unit variance, and the data is left as-is, giving a scaling factor of 1."
      },
      {
       "source": "standardscaler",
       "kind": "finding",
       "point": "The rationale for standardising.",
       "quote": "If a feature has a variance that is orders of magnitude larger than others, it might dominate the objective function"
      },
      {
       "source": "kneighborsclassifier",
       "kind": "method",
       "point": "The default is five neighbours.",
       "quote": "n_neighbors : int, default=5"
      }
     ]
    }
