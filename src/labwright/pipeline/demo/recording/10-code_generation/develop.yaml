- calls:
  - tool: write_file
    arguments:
      path: knn.py
      content: |
        import numpy as np
        K = 5
        K_MAX = 15
        TEST_FRACTION = 0.2
        QUIET_SD = 1.0  # nearly constant: training SD below one count
        UNIT_FACTOR = 10  # control: units log-uniform from 1/10 to 10

        def split(y, rng):
            te = np.concatenate([rng.permutation(np.flatnonzero(y == c))[:round(TEST_FRACTION * (y == c).sum())] for c in range(10)])
            return rng.permutation(np.setdiff1d(np.arange(len(y)), te)), te

        def divisor(A, how):
            s = A.std(0)
            return {"raw": np.ones_like(s), "std": np.where(s > 0, s, 1), "floor": np.maximum(s, np.median(s))}[how]

        def neighbours(A, B, loo=False):
            D = (A * A).sum(1) - 2 * B @ A.T
            if loo:
                np.fill_diagonal(D, np.inf)
            i = np.argpartition(D, K_MAX, axis=1)[:, :K_MAX]
            return np.take_along_axis(i, np.lexsort((i, np.take_along_axis(D, i, 1))), 1)

        def vote(labels):
            """Predictions for k = 1..K_MAX; tied votes go to the lowest label, as in scikit-learn."""
            return np.eye(10)[labels].cumsum(1).argmax(2)

        def predict(A, y, B, how):
            s = divisor(A, how)  # centring cancels in Euclidean distances
            return vote(y[neighbours(A / s, B / s)])
  - tool: write_file
    arguments:
      path: data.py
      content: |
        import json, os
        from sklearn.datasets import load_digits
        from sklearn.neighbors import KNeighborsClassifier
        from sklearn.preprocessing import StandardScaler
        from knn import *
        X, y = load_digits(return_X_y=True)
        os.makedirs("outputs", exist_ok=True)
        np.savez("outputs/digits.npz", X=X, y=y)
        s = X.std(0)
        m = dict(images=len(y), pixels=X.shape[1], max_count=X.max(), constant_pixels=(s == 0).sum(), quiet_pixels=(s < QUIET_SD).sum(),
                 sd_min_nonzero=s[s > 0].min(), sd_median=np.median(s), sd_max=s.max(), max_z=((X - X.mean(0)) / divisor(X, "std")).max())
        tr, te = split(y, np.random.default_rng(0))
        m.update(n_train=len(tr), n_test=len(te))
        for how, Z in [("raw", X), ("std", StandardScaler().fit(X[tr]).transform(X))]:
            ref = KNeighborsClassifier(K).fit(Z[tr], y[tr]).predict(Z[te])
            m["sklearn_mismatches_" + how] = (ref != predict(X[tr], y[tr], X[te], how)[:, K - 1]).sum()
        json.dump({"metrics": {k: float(v) for k, v in m.items()}}, open("results.json", "w"))
        print(m)
  - tool: write_file
    arguments:
      path: compare.py
      content: |
        import json, os
        from knn import *
        t = json.load(open("trial.json")); how = t["params"]["scaling"]
        d = np.load("inputs/data/digits.npz"); X, y = d["X"], d["y"]
        rng = np.random.default_rng(t["seed"])
        tr, te = split(y, rng)
        A, B = X[tr], X[te]
        score = lambda a, b: 100 * (predict(a, y[tr], b, how) == y[te, None]).mean(0)
        curve = score(A, B)
        s = divisor(A, how)
        best = (vote(y[tr][neighbours(A / s, A / s, loo=True)]) == y[tr, None]).mean(0).argmax()
        keep = A.std(0) >= QUIET_SD
        u = UNIT_FACTOR ** rng.uniform(-1, 1, X.shape[1])
        os.makedirs("outputs", exist_ok=True)
        np.savez("outputs/r.npz", how=how, seed=t["seed"], curve=curve, default=curve[K - 1], tuned=curve[best], k=best + 1,
                 drop=score(A[:, keep], B[:, keep])[K - 1], units=score(A * u, B * u)[K - 1])
        json.dump({"metrics": {"accuracy": curve[K - 1]}}, open("results.json", "w"))
  - tool: write_file
    arguments:
      path: figures.py
      content: |
        import csv, glob, json, os
        import matplotlib.pyplot as plt
        from knn import *
        BLOCKS = 10
        os.makedirs("outputs", exist_ok=True)
        d = np.load("inputs/data/digits.npz"); X, y = d["X"], d["y"]
        runs = sorted((dict(np.load(f)) for f in glob.glob("inputs/compare/*/r.npz")), key=lambda r: int(r["seed"]))
        N = {"raw": "Raw", "std": "Standardised", "floor": "Floored"}
        get = lambda key: {h: np.array([r[key] for r in runs if r["how"] == h]) for h in N}
        T975 = [np.nan, 12.7062, 4.3027, 3.1824, 2.7764, 2.5706, 2.4469, 2.3646, 2.3060, 2.2622]
        def half(v, f=TEST_FRACTION):
            return T975[len(v) - 1] * v.std(0, ddof=1) * np.sqrt(1 / len(v) + f / (1 - f))
        m, est = {}, {}
        def estimate(name, v, f=TEST_FRACTION):
            a, h = v.mean(), half(v, f)
            est[name] = dict(value=a, ci=[a - h, a + h], unit="percentage points", method="paired t interval corrected for overlapping splits")
            return [a, a - h, a + h]
        # Contiguous folds: each image is tested once.
        ok = {h: np.zeros(len(y), bool) for h in N}
        folds = np.array_split(np.arange(len(y)), BLOCKS)
        for te in folds:
            tr = np.setdiff1d(np.arange(len(y)), te)
            for h in N:
                ok[h][te] = predict(X[tr], y[tr], X[te], h)[:, K - 1] == y[te]
        S = {k: get(k) for k in ["default", "tuned", "drop", "units"]}
        S["blocks"] = {h: np.array([100 * ok[h][te].mean() for te in folds]) for h in N}
        with open("outputs/summary.csv", "w") as f:
            w = csv.writer(f); D = "Standardised − raw (points)"
            w.writerow(["Setting"] + [n + " (%)" for n in N.values()] + [D, D + "_ci_low", D + "_ci_high"])
            for (k, a), label in zip(S.items(), ["Default, k = 5", "Tuned k", "Quiet pixels removed", "Unequal units (artificial)", "Contiguous folds"]):
                fr = 1 / BLOCKS if k == "blocks" else TEST_FRACTION
                w.writerow([label] + [a[h].mean() for h in N] + estimate(k + "_std_minus_raw", a["std"] - a["raw"], fr))
                m.update({f"{k}_{h}": a[h].mean() for h in N})
        a, b = S["default"], S["drop"]
        estimate("floor_minus_raw", a["floor"] - a["raw"])
        estimate("floor_minus_std", a["floor"] - a["std"])
        estimate("drop_gain_std", b["std"] - a["std"])
        estimate("blocks_floor_minus_std", S["blocks"]["floor"] - S["blocks"]["std"], 1 / BLOCKS)
        gap = (a["raw"] - a["std"]).mean()
        m.update(gap_closed_floor_pct=100 * (a["floor"] - a["std"]).mean() / gap, gap_closed_drop_pct=100 * (1 - (b["raw"] - b["std"]).mean() / gap),
                 splits_std_worse=(a["std"] < a["raw"]).sum(), splits_std_better=(a["std"] > a["raw"]).sum(),
                 blocks_broken=(ok["raw"] & ~ok["std"]).sum(), blocks_repaired=(~ok["raw"] & ok["std"]).sum())
        C = get("curve"); ks = np.arange(1, K_MAX + 1)
        m["k_values_std_worse"] = (C["std"].mean(0) < C["raw"].mean(0)).sum()
        fig, ax = plt.subplots(1, 2, figsize=(6.5, 2.9), layout="constrained")
        for h, mk in zip(N, "os^"):
            ax[0].plot(ks, C[h].mean(0), marker=mk, ms=3, label=N[h])
        dd = C["std"] - C["raw"]
        ax[1].fill_between(ks, dd.mean(0) - half(dd), dd.mean(0) + half(dd), color="C1", alpha=.2, lw=0)
        ax[1].plot(ks, dd.T, ".", color="0.5", ms=2); ax[1].plot(ks, dd.mean(0), color="C1"); ax[1].axhline(0, color="k", lw=.8)
        ax[0].set(ylabel="Test accuracy (%)", title="(a) Accuracy"); ax[1].set(ylabel="Standardised − raw (points)", title="(b) Paired difference")
        for x in ax: x.set(xlabel="Neighbours, k", xticks=ks[::2])
        fig.legend(loc="outside lower center", ncols=3); fig.savefig("outputs/k.pdf")
        # Descriptive, all images: a pixel's share of mean squared pair distance is its share of variance.
        s = X.std(0); q = s < QUIET_SD
        between = sum((y == c).mean() * (X[y == c].mean(0) - X.mean(0)) ** 2 for c in range(10))
        v = s > 0; eta = 100 * between / np.where(v, s * s, 1)
        m.update(class_variance_quiet_pct=eta[q & v].mean(), class_variance_other_pct=eta[~q].mean(), quiet_zero_pct=100 * (X[:, q] == 0).mean())
        fig, ax = plt.subplots(1, 3, figsize=(6.5, 2.5), layout="constrained")
        fig.colorbar(ax[0].imshow(s.reshape(8, 8)), ax=ax[0], label="Pixel SD (counts)", location="bottom")
        ax[0].plot(np.flatnonzero(q) % 8, np.flatnonzero(q) // 8, "wx", ms=4); ax[0].set(xticks=[], yticks=[], title="(a) Spread"); ax[0].grid(False)
        for h, mk in zip(N, "os^"):
            sh = (s / divisor(X, h)) ** 2; sh *= 100 / sh.sum()
            m["quiet_share_pct_" + h] = sh[q].sum()
            ax[1].plot(s[v], sh[v], mk, ms=3, label=N[h])
        ax[2].plot(s[v], eta[v], "k.")
        ax[1].set(ylabel="Share of squared distance (%)", title="(b) Weight"); ax[2].set(ylabel="Variance due to class (%)", title="(c) Signal")
        for x in ax[1:]: x.set_xlabel("Pixel SD (counts)"); x.axvline(QUIET_SD, color="0.5", ls=":")
        fig.legend(loc="outside lower center", ncols=3); fig.savefig("outputs/pixels.pdf")
        json.dump(dict(metrics={k: float(x) for k, x in m.items()}, estimates=est,
          tables={"summary": dict(path="outputs/summary.csv", caption="Mean test accuracy and paired difference with corrected 95% interval. The first four rows share the same random splits; k = 5 unless tuned.")},
          figures={"accuracy_k": dict(path="outputs/k.pdf", caption="(a) Mean accuracy against k. (b) Paired differences: single splits (dots), mean and corrected pointwise 95% interval."),
                   "pixels": dict(path="outputs/pixels.pdf", caption="(a) Pixel SD over all images; crosses mark quiet pixels (SD below one count, dotted lines). (b) Each varying pixel's share of mean squared distance. (c) Share of its variance that lies between classes.")}), open("results.json", "w"))
        print({k: round(float(x), 3) for k, x in m.items()})
  - tool: run_pilot
- calls:
  - tool: edit_file
    arguments:
      path: figures.py
      edits:
      - old: |-
          , location="bottom")
        new: ', shrink=.7)'
      - old: Share of squared distance (%)
        new: Distance share (%)
      - old: Variance due to class (%)
        new: Class variance (%)
  - tool: run_pilot
- text: |-
    {
     "account": "Standardising does not help: in the two-seed pilot it costs about one point at k = 5, and is lower at every k and after leave-one-out tuning (figures.summary_2, accuracy_k). The counted ten splits will settle the intervals. Contiguous folds agree: -1.5 points [-2.8, -0.2].\nMechanism (figure pixels): 16 quiet edge pixels (3 constant) go from 0.3% to 21% of mean squared distance, though only 5% of the varying ones' variance is between classes, against 38% elsewhere. Flooring the divisor recovers most of the loss, and removing quiet pixels part of it. With artificial unequal units standardising wins by a wide margin, so the advice holds where its premise does.\nThe NumPy classifier matched scikit-learn's predictions on one split, raw and standardised. Writer identities are not given, so contiguous folds are only a proxy for new writers.\n"
    }
