- calls:
  - tool: shell
    arguments:
      command: |
        export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
        cat > $TMPDIR/a.py <<'E'
        import sys,glob; sys.path.insert(0,'.')
        from knn import *
        from sklearn.datasets import load_digits
        from sklearn.neighbors import KNeighborsClassifier as KN
        from sklearn.preprocessing import StandardScaler as SS
        X,y=load_digits(return_X_y=True)
        seeds=sorted({int(np.load(f)['seed']) for f in glob.glob('inputs/compare/*/r.npz')});print(seeds)
        r=[]
        for sd in seeds:
            tr,te=split(y,np.random.default_rng(sd));Z=SS().fit(X[tr]).transform(X)
            r.append([100*KN().fit(W[tr],y[tr]).score(W[te],y[te]) for W in (X,Z)])
        print('sklearn',np.mean(r,0))
        def ev(tr,te):
            A,B=X[tr],X[te];s=A.std(0);d=divisor(A,'std');q=s<1;m=np.median(s);R=np.ptp(A,axis=0)
            D=dict(raw=np.ones(64),std=d,floor=np.maximum(s,m),floor1=np.maximum(s,1),floor2=np.maximum(s,2),quietonly=np.where(q,d,m),quietrestored=np.where(q,m,d),drop=np.where(q,1e9,d),minmax=np.where(R>0,R,1))
            return {k:100*(predict(A/v,y[tr],B/v,'raw')[:,4]==y[te]).mean() for k,v in D.items()}
        for n,sp in [('own',[split(y,np.random.default_rng(s)) for s in seeds]),('fresh',[split(y,np.random.default_rng(s)) for s in range(5000,5100)]),('blocks',[(np.setdiff1d(np.arange(len(y)),t),t) for t in np.array_split(np.arange(len(y)),10)])]:
            o=[ev(*p) for p in sp];print(n,{k:round(float(np.mean([a[k] for a in o])),2) for k in o[0]})
            v=np.array([a['std']-a['raw'] for a in o]);print(v.mean(),v.std(ddof=1),(v<0).sum())
        s=X.std(0);print(np.sort(s).round(2),(s<np.median(s)).sum(),(s<1).sum())
        E
        python $TMPDIR/a.py
- text: |-
    {
     "summary": "I would sign the headline: scikit-learn's own scaler and classifier reproduce 98.77% against 97.80% on the ten splits, 100 fresh splits give -1.10 points, and the audit finds no fault. The mechanism must be worded as broader than the 16 quiet pixels, and the recommendation should include min-max scaling.\n",
     "points": [
      {
       "text": "Do not present the floor's 91% recovery as the effect of the 16 quiet pixels. The median floor (4.27 counts) changes the divisor of 32 pixels and leaves weights close to raw (pixels figure, panel b), so recovery is partly built in. The targeted test, removal, closes only 37% of the gap, and its gain of 0.36 [-0.14, 0.86] includes zero. My 100 fresh splits agree that quiet pixels explain only part: raw 98.67, standardised 97.57, quiet pixels removed 98.16, floor at 1 count 97.90, at 2 counts 98.18, at the median 98.54. Report 91% and 37% together, as rough point estimates, wherever the mechanism is summarised, and say that the floor touches half the pixels. State the explanation as: pixels share a unit and those with more spread tend to carry more class signal (panel c), so standardising upweights the less informative low-spread pixels, of which the nearly constant ones are the extreme and a partial cause.\n",
       "major": false,
       "needs": "text"
      },
      {
       "text": "A simpler standard method does at least as well as the custom floor, and changes the practical advice. Min-max scaling fitted on training data gave me 98.77% on the study's ten splits (raw 98.77, floored 98.69), 98.70% on 100 fresh splits (raw 98.67, floored 98.54) and 97.38% on contiguous folds (raw 97.38). It is invariant to per-pixel units, apart from pixels constant in training, so it should keep about 98.8% in the unequal-units control, where standardised gets 97.8 and floored 97.5. Add it as an exploratory column in figures.summary_2, including that control. Then recommend raw values for these common-unit pixels, and say that the control shows a need for some rescaling, not for z-scores in particular. Range scaling works here because pixels are bounded and most span nearly the same range; do not generalise it to unbounded features with outliers. Present the floor as a diagnostic: it does not beat raw and is not unit-invariant.\n",
       "major": false,
       "needs": "code"
      }
     ],
     "leave_out": "Leave out the pilot numbers and both automatic figures (compare.accuracy and compare.accuracy.differences), which repeat the tables. Leave out the per-condition intervals of compare.summary, which are not corrected for overlapping splits, and the raw metric dumps. Give one adjusted p for each hypothesis (the registered 0.014 and 0.010), not also the 0.029 and 0.016 of compare.comparisons. Do not claim that tuning widens the gap or that floored and raw are equivalent; neither was tested.\n",
     "dishonest": []
    }
