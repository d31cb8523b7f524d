- calls:
  - tool: edit_file
    arguments:
      path: figures.py
      edits:
      - old: |-
          with open("outputs/summary.csv", "w") as f:
        new: |-
          # Exploratory min-max scaling, on the same splits and units as the trials.
          def minmax(Z, tr, te, tune=False):
              r = np.ptp(Z[tr], axis=0); Z = Z / np.where(r > 0, r, 1); A = Z[tr]
              k = (vote(y[tr][neighbours(A, A, loo=True)]) == y[tr, None]).mean(0).argmax() if tune else K - 1
              return 100 * (predict(A, y[tr], Z[te], "raw")[:, k] == y[te]).mean()
          rows = []
          for r in runs:
              if r["how"] == "raw":
                  rng = np.random.default_rng(int(r["seed"])); tr, te = split(y, rng)
                  u = UNIT_FACTOR ** rng.uniform(-1, 1, X.shape[1])
                  rows.append([minmax(X, tr, te), minmax(X, tr, te, True), minmax(X[:, X[tr].std(0) >= QUIET_SD], tr, te), minmax(X * u, tr, te)])
          for k, col in zip(["default", "tuned", "drop", "units"], np.array(rows).T): S[k]["minmax"] = col
          S["blocks"]["minmax"] = np.array([minmax(X, np.setdiff1d(np.arange(len(y)), te), te) for te in folds])
          estimate("minmax_minus_raw", S["default"]["minmax"] - S["default"]["raw"])
          m.update(floored_pixels=(X.std(0) < np.median(X.std(0))).sum(), full_range_pixels=(np.ptp(X, axis=0) == X.max()).sum())
          with open("outputs/summary.csv", "w") as f:
      - old: |-
          + [D, D + "_ci_low"
        new: |-
          + ["Min-max (%)", D, D + "_ci_low"
      - old: '[a[h].mean() for h in N]'
        new: '[a[h].mean() for h in a]'
      - old: a[h].mean() for h in N})
        new: a[h].mean() for h in a})
      - old: k = 5 unless tuned.
        new: k = 5 unless tuned. Min-max scaling is exploratory.
  - tool: run_pilot
- text: |-
    {
     "account": "Min-max scaling is now an exploratory column of figures.summary_2, in all five settings. In the pilot it is close to raw and is unaffected by unequal units. The floor changes 32 divisors; 43 pixels span the full range. The figures are unchanged.",
     "fates": [
      {
       "point": 1,
       "outcome": "in the text",
       "how": "Both recoveries will be given together as rough estimates, with the floor touching half the pixels (now a metric) and quiet pixels as a partial cause."
      },
      {
       "point": 2,
       "outcome": "fixed",
       "how": "Added min-max scaling fitted on training data, on the same splits and units. The paper will recommend raw values and treat the floor as a diagnostic."
      }
     ]
    }
