- text: |-
    {
     "queries": [
      [
       "nearest neighbors vote metric default",
       "standardize unit variance zero variance outliers"
      ],
      [
       "handwritten digits pixels range",
       "digits people training test set"
      ]
     ]
    }
