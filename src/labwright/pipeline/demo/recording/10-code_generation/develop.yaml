- calls:
  - tool: write_file
    arguments:
      path: knn.py
      content: |
        """Euclidean k-NN. Distance ties go to the earlier image, vote ties to the lower digit."""
        import numpy as np

        KS = (1, 3, 5, 9, 15)
        MIN_SD = 1.0


        def folds(y, rng):
            order = np.concatenate([rng.permutation(np.flatnonzero(y == c)) for c in range(10)])
            fold = np.empty(len(y), int)
            fold[order] = np.arange(len(y)) % 5
            return fold


        def transform(train, test, standardise, drop):
            if drop:
                keep = train.std(0) >= MIN_SD
                train, test = train[:, keep], test[:, keep]
            if standardise:
                mean, sd = train.mean(0), train.std(0)
                sd[sd == 0] = 1
                train, test = (train - mean) / sd, (test - mean) / sd
            return train, test


        def predict(train, labels, test):
            """One row of predictions for each k in KS."""
            distance = (train**2).sum(1) - 2 * test @ train.T  # squared, less a constant per row
            near = labels[np.argsort(distance, axis=1, kind="stable")[:, : max(KS)]]
            votes = np.eye(10)[near].cumsum(1)
            return np.array([votes[:, k - 1].argmax(1) for k in KS])
  - tool: write_file
    arguments:
      path: data.py
      content: |
        import json
        import numpy as np
        from sklearn.datasets import load_digits
        from sklearn.neighbors import KNeighborsClassifier
        from sklearn.preprocessing import StandardScaler
        import knn

        X, y = load_digits(return_X_y=True)
        np.savez("outputs/digits.npz", X=X, y=y)
        sd = X.std(0)
        low = sd < knn.MIN_SD
        m = dict(n_images=len(y), n_pixels=len(sd), n_constant=(sd == 0).sum(), n_low_sd=low.sum(),
                 min_nonzero_sd=sd[sd > 0].min(), max_sd=sd.max(),
                 low_sd_share_raw_pct=100 * (sd[low] ** 2).sum() / (sd**2).sum(),
                 low_sd_share_standardised_pct=100 * (sd[low] > 0).sum() / (sd > 0).sum())
        fold = knn.folds(y, np.random.default_rng(0))  # a fixed split, for validating the code only
        for name, standardise in (("raw", False), ("standardised", True)):
            differ = 0
            for f in range(5):
                a, b, labels = X[fold != f], X[fold == f], y[fold != f]
                ta, tb = knn.transform(a, b, standardise, False)
                ours = knn.predict(ta, labels, tb)[knn.KS.index(5)]
                if standardise:
                    scaler = StandardScaler().fit(a)
                    a, b = scaler.transform(a), scaler.transform(b)
                model = KNeighborsClassifier().fit(a, labels)
                bad = ours != model.predict(b)
                d = model.kneighbors(b, 6)[0]
                assert np.allclose(d[bad, 4], d[bad, 5]), "disagreement without a distance tie"
                differ += bad.sum()
            m[f"sklearn_disagreements_{name}"] = differ
        json.dump({"metrics": {k: float(v) for k, v in m.items()}}, open("results.json", "w"))
  - tool: write_file
    arguments:
      path: cv.py
      content: |
        import json
        import numpy as np
        import knn

        trial = json.load(open("trial.json"))
        p = trial["params"]
        data = np.load("inputs/data/digits.npz")
        X, y = data["X"], data["y"]
        rng = np.random.default_rng(trial["seed"])
        fold = knn.folds(y, rng)
        if p["rescale"]:
            X = X * 10 ** rng.uniform(-1, 1, X.shape[1])
        correct = np.zeros((len(knn.KS), len(y)), bool)
        for f in range(5):
            test = fold == f
            a, b = knn.transform(X[~test], X[test], p["standardise"], p["drop"])
            correct[:, test] = knn.predict(a, y[~test], b) == y[test]
        np.savez("outputs/correct.npz", correct=correct, fold=fold, ks=knn.KS)
        json.dump({"metrics": {"accuracy": 100 * correct[knn.KS.index(5)].mean()}}, open("results.json", "w"))
  - tool: write_file
    arguments:
      path: report.py
      content: |
        import csv, json
        from pathlib import Path
        import numpy as np
        import matplotlib
        matplotlib.use("Agg")
        import matplotlib.pyplot as plt

        runs, splits = {}, {}
        for path in sorted(Path("inputs/cv").glob("*/correct.npz")):
            t, z = json.load(open(path.parent / "trial.json")), np.load(path)
            runs.setdefault(t["condition"], {})[t["seed"]] = z["correct"]
            assert (splits.setdefault(t["seed"], z["fold"]) == z["fold"]).all()
            ks = z["ks"].tolist()
        runs = {c: np.array([r[s] for s in sorted(splits)]) for c, r in runs.items()}  # seed, k, image
        score = {c: 100 * r[:, ks.index(5)].mean(0) for c, r in runs.items()}
        n = len(score["Raw"])
        draws = np.random.default_rng(0).integers(n, size=(4000, n))  # fixed Monte Carlo draws
        METHOD = "95% paired percentile bootstrap over images (4000 draws) of seed-averaged correctness; fitted models held fixed"
        S, R, PS, PR = (score[c] for c in ("Standardised", "Raw", "Pruned standardised", "Pruned raw"))
        contrasts = {
            "effect_all": ("Standardising, all pixels", S - R),
            "effect_pruned": ("Standardising, pruned pixels", PS - PR),
            "effect_rescaled": ("Standardising, rescaled pixels", score["Rescaled standardised"] - score["Rescaled raw"]),
            "prune_standardised": ("Pruning, standardised pixels", PS - S),
            "prune_raw": ("Pruning, raw pixels", PR - R),
            "gap_removed": ("Gap removed by pruning", (PS - PR) - (S - R)),
        }
        est, boot = {}, {}
        for name, (_, d) in contrasts.items():
            boot[name] = d[draws].mean(1)
            est[name] = dict(value=d.mean(), ci=np.percentile(boot[name], [2.5, 97.5]).tolist(), unit="percentage points", method=METHOD)
        ok = boot["effect_all"] < 0
        est["share_removed"] = dict(value=-100 * est["gap_removed"]["value"] / est["effect_all"]["value"],
            ci=np.percentile(-100 * boot["gap_removed"][ok] / boot["effect_all"][ok], [2.5, 97.5]).tolist(),
            unit="%", method=METHOD + "; draws in which standardising loses")
        mismatch = int((runs["Standardised"] != runs["Rescaled standardised"])[:, ks.index(5)].sum())
        assert mismatch <= 2 * len(splits)
        with open("outputs/by_k.csv", "w", newline="") as f:
            w = csv.writer(f)
            w.writerow(["Condition"] + [f"k = {k} (%)" for k in ks])
            for c in ("Raw", "Standardised", "Pruned raw", "Pruned standardised", "Rescaled raw", "Rescaled standardised"):
                w.writerow([c, *(100 * runs[c].mean((0, 2)))])

        fig, ax = plt.subplots(figsize=(6.5, 2.6), layout="constrained")
        for i, name in enumerate(list(contrasts)[:5]):
            ax.plot(est[name]["ci"], [i, i], color="#0072B2")
            ax.plot(est[name]["value"], i, "o", color="#0072B2", ms=4)
        ax.set_yticks(range(5), [v[0] for v in contrasts.values()][:5])
        ax.invert_yaxis()
        ax.axvline(0, color="grey", lw=0.8)
        ax.set_xlabel("Change in accuracy (percentage points)")
        fig.savefig("outputs/effects.png", dpi=200)

        sd = np.sort(np.load("inputs/data/digits.npz")["X"].std(0))
        fig, ax = plt.subplots(figsize=(6.5, 2.8), layout="constrained")
        ax.axvspan(-0.15, 1, color="0.9", label="Pruned (SD < 1)")
        ax.plot(sd, 100 * sd**2 / (sd**2).sum(), "o", ms=4, color="#0072B2", label="Raw")
        ax.plot(sd, 100 * (sd > 0) / (sd > 0).sum(), "x", ms=4, color="#D55E00", label="Standardised")
        ax.set(xlabel="Pixel standard deviation (counts)", ylabel="Share of squared distance (%)")
        ax.legend(loc="upper center")
        fig.savefig("outputs/shares.png", dpi=200)
        json.dump({"metrics": {"rescaling_mismatches": mismatch, "bootstrap_draws_without_loss": int((~ok).sum())}, "estimates": est,
            "tables": {"by_k": {"path": "outputs/by_k.csv", "caption": "Mean held-out accuracy by number of neighbours k."}},
            "figures": {"effects": {"path": "outputs/effects.png", "caption": "Paired changes in 5-NN accuracy, with 95% bootstrap intervals over images."},
                        "shares": {"path": "outputs/shares.png", "caption": "Each pixel's share of the mean squared distance between images, over the whole data set."}}},
            open("results.json", "w"))
  - tool: run_pilot
- text: |-
    {
     "account": "data.py describes the digits and checks the NumPy 5-NN against scikit-learn on one fixed five-fold split (no disagreements, raw or standardised). cv.py runs one stratified five-fold CV per seed, with pruning (training SD < 1) and scaling fitted on training folds; rescaling multiplies each pixel by 10^U(-1,1). report.py asserts identical folds across conditions and that rescaling is cancelled by standardising, and gives paired image-bootstrap intervals (4000 draws, fixed generator) and accuracy by k. The bootstrap holds fitted models and drawn scales fixed and treats images as independent, so for the rescaled contrast the interval over seeds is the more apt. The share removed is conditioned on draws where standardising loses; the number of other draws is reported (none in the pilot). Distance shares are descriptive, from the whole data set; the low-SD count includes the constant pixels.\nOne pilot, nothing tuned, no departure from the design. In the pilot pruning removed only part of the gap, and left raw 5-NN accuracy unchanged.\n"
    }
