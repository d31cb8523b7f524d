- text: |-
    {
     "goal": "Find out whether per-pixel standardisation (StandardScaler fitted on training data only) raises or lowers the held-out accuracy of k-nearest neighbours on scikit-learn's load_digits, by how much, and by what mechanism, so as to say when the usual advice to standardise applies to data like these.\n",
     "kind": "experiment",
     "data_audit": "",
     "requirements": [
      {
       "id": "R1",
       "text": "Held-out accuracy of k-NN on raw and on standardised pixels over the same repeated splits, with the scaler fitted on training data only, and the paired difference with an uncertainty interval whose limits (one reused dataset) are stated."
      },
      {
       "id": "R2",
       "text": "Whether the sign and size of the difference hold across the number of neighbours k, including k tuned on training data for each preprocessing."
      },
      {
       "id": "R3",
       "text": "A description of the pixels' spread (shared range, constant and near-constant pixels) and of how standardisation changes each pixel's weight in the distance."
      },
      {
       "id": "R4",
       "text": "Interventions that test why accuracy changes, separating centring from scaling and the amplification of low-variance pixels from the reweighting of the rest, with the share of the difference each accounts for."
      },
      {
       "id": "R5",
       "text": "A control in which the pixels are given incommensurate units, showing whether standardisation helps when the premise of the usual advice holds, and a practical recommendation limited to what was tested."
      }
     ]
    }
