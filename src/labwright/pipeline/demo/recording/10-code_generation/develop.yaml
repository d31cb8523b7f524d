- calls:
  - tool: write_file
    arguments:
      path: common.py
      content: |
        import glob, json, os
        import numpy as np, pandas as pd
        from scipy import stats
        from sklearn.datasets import load_digits
        from sklearn.model_selection import StratifiedKFold
        from sklearn.neighbors import KNeighborsClassifier

        X, y = load_digits(return_X_y=True)
        KS = [1, 3, 5, 7, 9, 15, 25]
        os.makedirs("outputs", exist_ok=True)
        RES = {"metrics": {}, "estimates": {}, "tables": {}}
        METHOD = "corrected resampled t over folds, 95%"

        def folds(seed):
            return list(StratifiedKFold(5, shuffle=True, random_state=seed).split(X, y))

        def sd_scale(A):
            s = A.std(0)
            return np.where(s > 0, s, 1.0)

        def scale(A, low, high, threshold=1.0):
            """Divisors from training data A. Unscaled pixels share the divisor r."""
            if not (low or high):
                return np.ones(64)  # same metric as r everywhere, without round-off
            s = A.std(0)
            quiet = s < threshold
            r = np.sqrt(np.mean(s[~quiet] ** 2))
            return np.where(np.where(quiet, low, high), sd_scale(A), r)

        def neighbours(A, B, k, p=2):
            """Indices into A, nearest first. B=None leaves each row of A out in turn."""
            m = KNeighborsClassifier(k, algorithm="brute", p=p).fit(A, np.zeros(len(A), int))
            return m.kneighbors(B, return_distance=False)

        def vote(labels):
            return (labels[:, :, None] == np.arange(10)).sum(1).argmax(1)

        def predict(Z, tr, te, p=2):
            return vote(y[tr][neighbours(Z[tr], Z[te], 5, p)])

        def acc(Z, tr, te, p=2):
            return 100 * np.mean(predict(Z, tr, te, p) == y[te])

        def interval(d):
            d = np.asarray(d, float)
            h = stats.t.ppf(.975, len(d) - 1) * np.sqrt((1 / len(d) + 1 / 4) * d.var(ddof=1))
            return d.mean(), d.mean() - h, d.mean() + h

        def estimate(name, d, unit="percentage points"):
            m, lo, hi = interval(d)
            RES["estimates"][name] = dict(value=m, ci=[lo, hi], unit=unit, method=METHOD)

        def value(name, v, unit="", ci=None, method="descriptive"):
            RES["estimates"][name] = dict(value=float(v), ci=ci, unit=unit, method=method)

        def diff(d):
            return dict(zip(["Difference (pp)", "95% low", "95% high"], interval(d)))

        def table(name, rows, caption):
            pd.DataFrame(rows).round(2).to_csv(f"outputs/{name}.csv", index=False)
            RES["tables"][name] = dict(path=f"outputs/{name}.csv", caption=caption)

        def load_cv():
            return pd.concat(pd.read_csv(f) for f in sorted(glob.glob("inputs/cv/*/correct.csv")))

        def cv_seeds():
            return sorted({json.load(open(f))["seed"] for f in glob.glob("inputs/cv/*/trial.json")})

        def finish():
            json.dump(RES, open("results.json", "w"), default=float)
  - tool: write_file
    arguments:
      path: cv.py
      content: |
        from common import *
        t = json.load(open("trial.json"))
        low, high = t["params"]["scale_low"], t["params"]["scale_high"]
        out = []
        for f, (tr, te) in enumerate(folds(t["seed"])):
            Z = (X - (X[tr].mean(0) if low or high else 0)) / scale(X[tr], low, high)
            lab = y[tr][neighbours(Z[tr], Z[te], max(KS))]
            d = pd.DataFrame({f"k{k}": (vote(lab[:, :k]) == y[te]).astype(int) for k in KS})
            d["k5"] = (predict(Z, tr, te) == y[te]).astype(int)  # sklearn's own tie order at k=5
            if low == high:
                inner = y[tr][neighbours(Z[tr], None, max(KS))]
                best = KS[np.argmax([np.mean(vote(inner[:, :k]) == y[tr]) for k in KS])]
                d["tuned"], d["best_k"] = d[f"k{best}"], best
            out.append(d.assign(image=te, fold=f, seed=t["seed"], condition=t["condition"]))
        out = pd.concat(out)
        out.to_csv("outputs/correct.csv", index=False)
        RES["metrics"]["accuracy"] = 100 * out.groupby("fold").k5.mean().mean()
        finish()
  - tool: write_file
    arguments:
      path: describe.py
      content: |
        from common import *
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler
        s = X.std(0)
        live = s > 0
        between = sum(np.mean(y == c) * (X[y == c].mean(0) - X.mean(0)) ** 2 for c in range(10))
        eta = np.where(live, between / sd_scale(X) ** 2, np.nan)
        w = np.mean(s[s >= 1] ** 2) / sd_scale(X) ** 2
        pd.DataFrame(dict(sd=s, eta=eta, weight=w)).to_csv("outputs/pixels.csv", index=False)
        rows = []
        for name, g in [("Quiet, 0 < SD < 1", live & (s < 1)), ("Active, 1 to 4", (s >= 1) & (s < 4)), ("Active, 4 or more", s >= 4)]:
            rows.append({"Pixel group (SD)": name, "Pixels": int(g.sum()), "Inked (%)": 100 * (X[:, g] > 0).mean(),
                         "Median weight": np.median(w[g]), "Mean eta squared": eta[g].mean(),
                         "Raw share (%)": 100 * (s[g] ** 2).sum() / (s ** 2).sum(), "Standardised share (%)": 100 * g.sum() / live.sum()})
        table("pixel_groups", rows, "Non-constant pixels grouped by SD in counts, over all images. Weight: multiplier of a squared difference after standardising, relative to a pixel with the RMS SD of the active pixels. Eta squared: fraction of variance between classes. Share: of the mean squared distance between images.")
        value("n_constant", (~live).sum(), "pixels")
        value("n_quiet_nonconstant", (live & (s < 1)).sum(), "pixels")
        value("n_active", (s >= 1).sum(), "pixels")
        value("sd_min_nonconstant", s[live].min(), "counts")
        value("sd_max", s.max(), "counts")
        value("max_weight", w[live].max())
        value("max_z", np.abs((X - X.mean(0)) / sd_scale(X)).max())
        value("spearman_sd_eta", stats.spearmanr(s[live], eta[live])[0])
        bad = 0
        for tr, te in folds(0):
            ref = make_pipeline(StandardScaler(), KNeighborsClassifier()).fit(X[tr], y[tr]).predict(X[te])
            bad += (ref != predict((X - X[tr].mean(0)) / scale(X[tr], True, True), tr, te)).sum()
            bad += (KNeighborsClassifier().fit(X[tr], y[tr]).predict(X[te]) != predict(X, tr, te)).sum()
        assert bad <= 2
        value("sklearn_mismatches", bad, "predictions")
        finish()
  - tool: write_file
    arguments:
      path: summary.py
      content: |
        from common import *
        d = load_cv()
        F = 100 * d.groupby(["condition", "seed", "fold"]).mean()
        raw, std, quiet, active = (F.loc[c] for c in ["Raw", "Standardised", "Quiet pixels scaled", "Active pixels scaled"])
        value("n_folds", len(raw))
        value("folds_std_worse", (std.k5 < raw.k5).sum())
        value("folds_std_better", (std.k5 > raw.k5).sum())
        for n, a in dict(raw=raw, std=std, quiet=quiet, active=active).items():
            value(f"accuracy_{n}", a.k5.mean(), "%")
            value(f"error_{n}", 100 - a.k5.mean(), "%")
        rows = []
        for c in [f"k{k}" for k in KS] + ["tuned"]:
            rows.append({"k": c.lstrip("k"), "Raw (%)": raw[c].mean(), "Standardised (%)": std[c].mean(), **diff(std[c] - raw[c])})
        table("by_k", rows, "Accuracy by number of neighbours, and standardised minus raw in percentage points (pp) with corrected resampled t intervals. Tuned: k chosen by leave-one-out within each training fold.")
        estimate("std_minus_raw", std.k5 - raw.k5)
        estimate("std_minus_raw_tuned", std.tuned - raw.tuned)
        estimate("active_minus_std", active.k5 - std.k5)
        estimate("active_minus_raw", active.k5 - raw.k5)
        estimate("quiet_minus_raw", quiet.k5 - raw.k5)
        I = 100 * d.groupby(["condition", "image"]).k5.mean()
        R, S, Q, A = (I.loc[c].values for c in ["Raw", "Standardised", "Quiet pixels scaled", "Active pixels scaled"])
        W = np.random.default_rng(cv_seeds()).multinomial(len(y), np.full(len(y), 1 / len(y)), 2000) / len(y)
        BOOT = "percentile bootstrap over images, predictions held fixed"
        ci = lambda b: [float(v) for v in np.percentile(b, [2.5, 97.5])]
        value("std_minus_raw_boot", (S - R).mean(), "percentage points", ci(W @ (S - R)), BOOT)
        value("active_minus_std_boot", (A - S).mean(), "percentage points", ci(W @ (A - S)), BOOT)
        value("quiet_share", 100 * (Q - R + S - A).mean() / 2 / (S - R).mean(), "%", ci(50 * (W @ (Q - R + S - A)) / (W @ (S - R))), BOOT + "; mean of both orders")
        total = (std.k5 - raw.k5).mean()
        rows = [{"Step": n, **diff(e), "Share of loss (%)": 100 * e.mean() / total} for n, e in [
            ("Scale quiet pixels first", quiet.k5 - raw.k5), ("Then active pixels", std.k5 - quiet.k5),
            ("Scale active pixels first", active.k5 - raw.k5), ("Then quiet pixels", std.k5 - active.k5)]]
        table("factorial", rows, "Change in 5-NN accuracy along the two paths from raw to standardised pixels, with corrected resampled t intervals. Shares are point estimates.")
        finish()
  - tool: write_file
    arguments:
      path: controls.py
      content: |
        from common import *
        rows, changed = [], 0
        for seed in cv_seeds():
            rng = np.random.default_rng(seed)
            for tr, te in folds(seed):
                A = X[tr]
                s, sc = A.std(0), sd_scale(A)
                perm = sc.copy()
                perm[s > 0] = rng.permutation(sc[s > 0])
                V = {"Raw": X, "Centre only": X - A.mean(0), "Standardised": X / sc,
                     "Drop quiet, raw": X[:, s >= 1], "Drop quiet, standardised": (X / sc)[:, s >= 1],
                     **{f"Scale only SD >= {t}": X / scale(A, False, True, t) for t in (0.5, 2, 4)},
                     "Min-max": X / np.where(np.ptp(A, axis=0) > 0, np.ptp(A, axis=0), 1), "Permuted scales": X / perm}
                P = {n: predict(Z, tr, te) for n, Z in V.items()}
                changed += (P["Raw"] != P["Centre only"]).sum()
                rows.append({n: 100 * np.mean(p == y[te]) for n, p in P.items()})
        F = pd.DataFrame(rows)
        table("controls", [{"Preprocessing": n, "Accuracy (%)": F[n].mean(), **diff(F[n] - F.Raw)} for n in F if n != "Raw"],
              "5-NN accuracy and its difference from raw pixels on the same folds, with corrected resampled t intervals.")
        value("centring_changed", changed, "predictions")
        value("n_predictions", len(y) * len(cv_seeds()), "predictions")
        estimate("permuted_minus_std", F["Permuted scales"] - F.Standardised)
        rows = []
        blocks = [(np.setdiff1d(np.arange(len(y)), te), te) for te in np.array_split(np.arange(len(y)), 5)]
        for name, fs, p in [("Manhattan distance", folds(cv_seeds()[0]), 1), ("Contiguous folds", blocks, 2)]:
            a = np.array([[acc(X, tr, te, p), acc(X / sd_scale(X[tr]), tr, te, p)] for tr, te in fs])
            rows.append({"Variant": name, "Raw (%)": a[:, 0].mean(), "Standardised (%)": a[:, 1].mean(), **diff(a[:, 1] - a[:, 0])})
        table("variants", rows, "Standardised minus raw 5-NN accuracy in two variants, each on five folds only, with corrected resampled t intervals.")
        finish()
  - tool: write_file
    arguments:
      path: units.py
      content: |
        from common import *
        SPREADS = [0, 0.25, 0.5, 1, 2]
        out = {a: [] for a in SPREADS}
        changed = 0
        for seed in cv_seeds():
            rng = np.random.default_rng(seed)
            for tr, te in folds(seed):
                u = rng.uniform(-1, 1, 64)
                for a in SPREADS:
                    Z = X * 10 ** (a * u)
                    p = predict(Z / sd_scale(Z[tr]), tr, te)
                    if a == 0:
                        p0 = p
                    changed += (p != p0).sum()
                    out[a].append([acc(Z, tr, te), 100 * np.mean(p == y[te])])
        rows = []
        for a in SPREADS:
            r, s = np.array(out[a]).T
            rows.append({"Unit spread (decades)": 2 * a, "Unscaled (%)": r.mean(), "Standardised (%)": s.mean(), **diff(s - r)})
            if a == 2:
                estimate("gain_mixed_units", s - r)
        table("units", rows, "5-NN accuracy after multiplying each pixel by a random log-uniform factor (synthetic units), and standardised minus unscaled with corrected resampled t intervals.")
        value("units_changed_std", changed, "predictions")
        finish()
  - tool: write_file
    arguments:
      path: figures.py
      content: |
        import json, os
        import numpy as np, pandas as pd, matplotlib
        matplotlib.use("Agg")
        import matplotlib.pyplot as plt
        from matplotlib.colors import LogNorm
        plt.rcParams.update({"font.size": 9, "figure.constrained_layout.use": True})
        os.makedirs("outputs", exist_ok=True)
        B, O = "#0072B2", "#D55E00"
        figs = {}
        def save(n, c):
            plt.savefig(f"outputs/{n}.png", dpi=200)
            figs[n] = dict(path=f"outputs/{n}.png", caption=c)
        D = "Difference (pp)"
        err = lambda t: [t[D] - t["95% low"], t["95% high"] - t[D]]

        t = pd.read_csv("inputs/summary/by_k.csv", dtype={"k": str})
        _, (a, b) = plt.subplots(1, 2, figsize=(6.5, 2.6))
        a.plot(t.k, t["Raw (%)"], "o", color=B, label="Raw")
        a.plot(t.k, t["Standardised (%)"], "s", color=O, label="Standardised")
        a.set(xlabel="Neighbours k", ylabel="Accuracy (%)"); a.legend(loc="lower left")
        b.errorbar(t.k, t[D], err(t), fmt="o", color="k"); b.axhline(0, color="grey", lw=.8)
        b.set(xlabel="Neighbours k", ylabel="Standardised − raw (pp)")
        save("accuracy_by_k", "Mean held-out accuracy (left) and paired difference in percentage points with 95% corrected resampled t intervals (right).")

        p = pd.read_csv("inputs/describe/pixels.csv")
        f, ax = plt.subplots(1, 3, figsize=(6.5, 2.7))
        for a, c, l, n in zip(ax, ["sd", "weight", "eta"], ["SD (counts)", "Weight after standardising", "Between-class variance fraction"], [None, LogNorm(), None]):
            im = a.imshow(p[c].where(p.sd > 0).values.reshape(8, 8), norm=n)
            a.set(xticks=[], yticks=[]); f.colorbar(im, ax=a, location="bottom", label=l)
        save("pixel_maps", "Each pixel's SD, relative weight in the squared distance after standardising (log scale), and class information (eta squared), on the image grid. Constant pixels are white.")

        t = pd.read_csv("inputs/controls/controls.csv").set_index("Preprocessing").drop("Permuted scales")
        q = pd.read_csv("inputs/summary/factorial.csv").iloc[[0, 2]].set_axis(["Scale only SD < 1 (quiet)", "Scale only SD >= 1 (active)"])
        t = pd.concat([t.iloc[:2], q, t.iloc[2:]])
        _, a = plt.subplots(figsize=(6.5, 3))
        a.errorbar(t[D], [s.replace(">=", "≥") for s in t.index], xerr=err(t), fmt="o", color=B); a.invert_yaxis(); a.axvline(0, color="grey", lw=.8)
        a.set(xlabel="5-NN accuracy minus that on raw pixels (pp)")
        save("interventions", "Effect of each preprocessing relative to raw pixels, with 95% corrected resampled t intervals. SD is in counts, on the training fold.")

        t = pd.read_csv("inputs/units/units.csv")
        _, a = plt.subplots(figsize=(6.5, 2.4))
        a.errorbar(t.iloc[:, 0], t[D], err(t), fmt="o-", color=B); a.axhline(0, color="grey", lw=.8)
        a.set(xlabel="Spread of the synthetic pixel units (decades)", ylabel="Standardised − unscaled (pp)")
        save("units_sweep", "Gain in 5-NN accuracy from standardising when pixels are given random units, with 95% corrected resampled t intervals.")
        json.dump({"figures": figs}, open("results.json", "w"))
  - tool: run_pilot
- text: |-
    {
     "account": "The code follows the design. Neighbours come from sklearn's brute-force search; votes are uniform, with vote ties going to the lowest label. Scales, the quiet set (which includes constant pixels) and tuned k (leave-one-out in the training fold, scaler fitted once on that fold, smallest k on ties) use training data only. controls and units reuse cv's folds and omit centring except in \"Centre only\", as it cancels. describe uses all images, for description only. In \"Scale only SD >= t\", other pixels are divided by the RMS SD of the scaled ones. Manhattan (first shuffle) and contiguous folds have five folds each.\nPilot checks: no mismatch with sklearn's raw and StandardScaler pipelines (one fixed shuffle); centring changed no prediction; random units changed no standardised prediction.\nSurprises in the pilot: quiet pixels explain only about half the loss; the rest disappears as the threshold rises. Permuted scales are far worse than standardising, because huge weights land on often-inked pixels; that control does not match distance contributions, so it cannot show that the scaler's placement is specially harmful. It is in the table but left out of the figure, whose axis it would swamp. The pilot used the same images as the real run, with other shuffles; nothing was changed after it. The image bootstrap holds predictions fixed and so ignores training-set variation.\n"
    }
