- text: |-
    {
     "decisions": [
      {
       "source": {
        "key": "kneighborsclassifier",
        "title": "KNeighborsClassifier",
        "authors": [
         "The scikit-learn developers"
        ],
        "venue": "scikit-learn 1.9.1 documentation"
       },
       "keep": true,
       "reason": "Defines the classifier, its defaults and its dependence on training order under ties."
      },
      {
       "source": {
        "key": "standardscaler",
        "title": "StandardScaler",
        "authors": [
         "The scikit-learn developers"
        ],
        "venue": "scikit-learn 1.9.1 documentation"
       },
       "keep": true,
       "reason": "Defines the treatment, its rationale and its sensitivity to outliers."
      },
      {
       "source": {
        "key": "digits_dataset",
        "title": "Optical recognition of handwritten digits dataset",
        "authors": [
         "The scikit-learn developers"
        ],
        "venue": "scikit-learn 1.9.1 documentation"
       },
       "keep": true,
       "reason": "Gives the pixels' common unit and range and the provenance of the images."
      }
     ]
    }
