"""The exact names that a model file may use without --trust-model, by what it may do with each.

Before adding a class, read it for attributes that it calls, evaluates, looks up by name or opens,
and give each a rule in state.py. A class that cannot be held to such rules stays out, as those
that look up a hash or evaluate a formula do.
"""

from __future__ import annotations

from typing import Tuple

Name = Tuple[str, str]


def _names(listing: str) -> frozenset[Name]:
    """Each line is `module: names`. An indented line continues the one before."""
    pairs = set()
    for line in listing.strip().replace("\n ", " ").splitlines():
        module, names = line.split(":")
        in_numpy_1 = module.replace("numpy._core", "numpy.core")
        for name in names.split():
            pairs |= {(module, name), (in_numpy_1, name)}
    return frozenset(pairs)


# Types, constants and pure functions. A model may hold them, and none is called while it loads.
VALUES = _names("""
builtins: bool dict float int list object str tuple
numpy: bool bool_ number object_ str_ float16 float32 float64 int8 int16 int32 int64 uint8 uint16
numpy: uint32 uint64
numpy: log log1p log10 sqrt exp expm1 absolute arcsinh tanh square cbrt mean
numpy._core._multiarray_umath: log log1p log10 sqrt exp expm1 absolute arcsinh tanh square cbrt
pandas: NA
pandas._libs.missing: NA
sklearn.feature_selection._mutual_info: mutual_info_classif
sklearn.feature_selection._univariate_selection: f_classif f_regression chi2
sklearn.metrics._classification: accuracy_score balanced_accuracy_score brier_score_loss f1_score
sklearn.metrics._classification: log_loss
sklearn.metrics._classification: precision_score recall_score
sklearn.metrics._ranking: roc_auc_score average_precision_score
sklearn.metrics._regression: mean_absolute_error mean_squared_error root_mean_squared_error r2_score
sklearn.metrics._scorer: _passthrough_scorer
sklearn.utils.validation: check_array
""")

# Called while loading. They return a finished object, which may be shared with the library and so
# takes no state.
FINISHERS = _names("""
builtins: bytearray bytes complex frozenset range set slice
collections: OrderedDict defaultdict
_codecs: encode
datetime: date datetime timedelta
numpy._core.multiarray: scalar
numpy._core.numeric: _frombuffer
pandas: StringDtype
pandas._libs.internals: _unpickle_block
pandas.core.arrays.string_: StringDtype
pandas.core.indexes.base: _new_Index
pandas.core.internals.blocks: new_block
pandas.core.internals.managers: BlockManager
pyarrow.lib: _restore_array py_buffer type_for_alias
""")

# Called while loading. They return a new object, which may then be given its state.
STARTERS = _names("""
copyreg: _reconstructor
functools: partial
numpy: dtype
numpy._core.multiarray: _reconstruct
numpy.ma.core: _mareconstruct
numpy.random._pickle: __bit_generator_ctor __generator_ctor __randomstate_ctor
numpy.random.bit_generator: __pyx_unpickle_SeedSequence
pandas._libs.arrays: __pyx_unpickle_NDArrayBacked
sklearn._loss._loss: CyHalfBinomialLoss CyHalfSquaredError CyAbsoluteError CyHuberLoss CyPinballLoss
sklearn._loss._loss: CyExponentialLoss
sklearn._loss._loss: CyHalfPoissonLoss CyHalfGammaLoss CyHalfTweedieLoss CyHalfMultinomialLoss
sklearn._loss._loss: __pyx_unpickle_CyHalfBinomialLoss __pyx_unpickle_CyHalfSquaredError
sklearn._loss._loss: __pyx_unpickle_CyHalfMultinomialLoss __pyx_unpickle_CyAbsoluteError
sklearn._loss._loss: __pyx_unpickle_CyHuberLoss
sklearn._loss._loss: __pyx_unpickle_CyPinballLoss __pyx_unpickle_CyExponentialLoss
sklearn._loss._loss: __pyx_unpickle_CyHalfPoissonLoss
sklearn._loss._loss: __pyx_unpickle_CyHalfGammaLoss __pyx_unpickle_CyHalfTweedieLoss
sklearn.linear_model._sgd_fast: Log ModifiedHuber
sklearn.metrics._dist_metrics: newObj
sklearn.neighbors._ball_tree: newObj
sklearn.neighbors._dist_metrics: newObj
sklearn.neighbors._kd_tree: newObj
sklearn.tree._tree: Tree
""")

# Only named: to the constructor that makes them (constructors.py), or in a part that is dropped.
ARGUMENTS = _names("""
numpy: ndarray
numpy.ma: MaskedArray
numpy.ma.core: MaskedArray
numpy.random._mt19937: MT19937
numpy.random._pcg64: PCG64
numpy.random.bit_generator: SeedSequence
pandas: CategoricalIndex Index RangeIndex
pandas.core.indexes.base: Index
pandas.core.indexes.category: CategoricalIndex
pandas.core.indexes.numeric: Float64Index Int64Index UInt64Index
pandas.core.indexes.range: RangeIndex
statsmodels.base.l1_slsqp: fit_l1_slsqp
""")

# They are made as plain tuples are, with no call to their class, and take no state.
NAMED_TUPLES = _names("""
scipy.stats._stats_py: NormaltestResult
scipy.stats.stats: NormaltestResult
sklearn._loss.glm_distribution: DistributionBoundary
sklearn.impute._iterative: _ImputerTriplet
""")

# Classes that are never called: a blank instance is made, and given a state that has been checked.
CLASSES = _names("""
joblib.numpy_pickle: NumpyArrayWrapper
scipy.interpolate._bsplines: BSpline
scipy.sparse._csr: csr_matrix csr_array
scipy.sparse._csc: csc_matrix csc_array
scipy.stats._continuous_distns: cauchy_gen norm_gen
pandas: DataFrame Series Categorical CategoricalDtype
pandas: BooleanDtype Float32Dtype Float64Dtype Int8Dtype Int16Dtype Int32Dtype Int64Dtype
pandas.arrays: BooleanArray FloatingArray IntegerArray
pandas.core.arrays.boolean: BooleanArray BooleanDtype
pandas.core.arrays.floating: FloatingArray Float32Dtype Float64Dtype
pandas.core.arrays.integer: IntegerArray Int8Dtype Int16Dtype Int32Dtype Int64Dtype
pandas.arrays: ArrowStringArray StringArray
pandas.core.arrays.categorical: Categorical
pandas.core.dtypes.dtypes: CategoricalDtype
pandas.core.frame: DataFrame
pandas.core.series: Series
pandas.core.internals.managers: BlockManager SingleBlockManager
sklearn._loss.link: Interval LogitLink IdentityLink LogLink HalfLogitLink MultinomialLogit
sklearn._loss.loss: HalfBinomialLoss HalfSquaredError AbsoluteError HuberLoss PinballLoss
sklearn._loss.loss: ExponentialLoss
sklearn._loss.loss: HalfPoissonLoss HalfGammaLoss HalfTweedieLoss HalfMultinomialLoss
sklearn.calibration: CalibratedClassifierCV _CalibratedClassifier _SigmoidCalibration
sklearn.calibration: _TemperatureScaling
sklearn.cluster._kmeans: KMeans
sklearn.compose._column_transformer: ColumnTransformer make_column_selector _RemainderColsList
sklearn.compose._target: TransformedTargetRegressor
sklearn.decomposition._pca: PCA
sklearn.decomposition._truncated_svd: TruncatedSVD
sklearn.discriminant_analysis: LinearDiscriminantAnalysis QuadraticDiscriminantAnalysis
sklearn.dummy: DummyClassifier DummyRegressor
sklearn.ensemble._bagging: BaggingClassifier BaggingRegressor
sklearn.ensemble._forest: RandomForestClassifier RandomForestRegressor ExtraTreesClassifier
sklearn.ensemble._forest: ExtraTreesRegressor
sklearn.ensemble._gb: GradientBoostingClassifier GradientBoostingRegressor
sklearn.ensemble._hist_gradient_boosting.binning: _BinMapper
sklearn.ensemble._hist_gradient_boosting.gradient_boosting: HistGradientBoostingClassifier
sklearn.ensemble._hist_gradient_boosting.gradient_boosting: HistGradientBoostingRegressor
sklearn.ensemble._hist_gradient_boosting.predictor: TreePredictor
sklearn.ensemble._stacking: StackingClassifier StackingRegressor
sklearn.ensemble._voting: VotingClassifier VotingRegressor
sklearn.ensemble._weight_boosting: AdaBoostClassifier AdaBoostRegressor
sklearn.feature_selection._from_model: SelectFromModel
sklearn.feature_selection._rfe: RFE RFECV
sklearn.feature_selection._sequential: SequentialFeatureSelector
sklearn.feature_selection._univariate_selection: SelectKBest SelectPercentile
sklearn.feature_selection._variance_threshold: VarianceThreshold
sklearn.frozen._frozen: FrozenEstimator
sklearn.impute._base: SimpleImputer MissingIndicator
sklearn.impute._iterative: IterativeImputer
sklearn.impute._knn: KNNImputer
sklearn.isotonic: IsotonicRegression
sklearn.linear_model._base: LinearRegression
sklearn.linear_model._bayes: BayesianRidge
sklearn.linear_model._coordinate_descent: Lasso LassoCV ElasticNet ElasticNetCV
sklearn.linear_model._glm.glm: GammaRegressor PoissonRegressor TweedieRegressor
sklearn.linear_model._huber: HuberRegressor
sklearn.linear_model._logistic: LogisticRegression LogisticRegressionCV
sklearn.linear_model._ridge: Ridge RidgeCV RidgeClassifier
sklearn.linear_model._stochastic_gradient: SGDClassifier SGDRegressor
sklearn.metrics._dist_metrics: EuclideanDistance64 ManhattanDistance64
sklearn.metrics._scorer: _Scorer _PassthroughScorer _MultimetricScorer _CurveScorer
sklearn.model_selection._classification_threshold: FixedThresholdClassifier
sklearn.model_selection._classification_threshold: TunedThresholdClassifierCV
sklearn.model_selection._search: GridSearchCV RandomizedSearchCV
sklearn.model_selection._search_successive_halving: HalvingGridSearchCV HalvingRandomSearchCV
sklearn.model_selection._split: KFold StratifiedKFold GroupKFold TimeSeriesSplit ShuffleSplit
sklearn.model_selection._split: StratifiedShuffleSplit StratifiedGroupKFold GroupShuffleSplit
sklearn.model_selection._split: RepeatedKFold RepeatedStratifiedKFold PredefinedSplit
sklearn.model_selection._split: LeaveOneOut LeaveOneGroupOut
sklearn.naive_bayes: GaussianNB BernoulliNB CategoricalNB MultinomialNB
sklearn.neighbors._ball_tree: BallTree
sklearn.neighbors._classification: KNeighborsClassifier
sklearn.neighbors._kd_tree: KDTree
sklearn.neighbors._regression: KNeighborsRegressor
sklearn.neighbors._unsupervised: NearestNeighbors
sklearn.neural_network._multilayer_perceptron: MLPClassifier MLPRegressor
sklearn.neural_network._stochastic_optimizers: AdamOptimizer SGDOptimizer
sklearn.pipeline: Pipeline FeatureUnion
sklearn.preprocessing._data: StandardScaler MinMaxScaler MaxAbsScaler RobustScaler PowerTransformer
sklearn.preprocessing._data: QuantileTransformer
sklearn.preprocessing._data: Binarizer Normalizer
sklearn.preprocessing._discretization: KBinsDiscretizer
sklearn.preprocessing._encoders: OneHotEncoder OrdinalEncoder
sklearn.preprocessing._function_transformer: FunctionTransformer
sklearn.preprocessing._label: LabelBinarizer LabelEncoder
sklearn.preprocessing._polynomial: PolynomialFeatures SplineTransformer
sklearn.preprocessing._target_encoder: TargetEncoder
sklearn.svm._classes: SVC LinearSVC SVR
sklearn.tree._classes: DecisionTreeClassifier DecisionTreeRegressor ExtraTreeClassifier
sklearn.tree._classes: ExtraTreeRegressor
sklearn.utils._bunch: Bunch
sklearn.utils._metadata_requests: MetadataRequest MethodMetadataRequest
xgboost.callback: EarlyStopping
xgboost.core: Booster
xgboost.sklearn: XGBClassifier XGBRegressor XGBRFClassifier XGBRFRegressor
lightgbm.basic: Booster
lightgbm.sklearn: LGBMClassifier LGBMRegressor
catboost.core: CatBoost CatBoostClassifier CatBoostRegressor
optbinning.binning.binning: OptimalBinning
optbinning.binning.binning_process: BinningProcess
optbinning.binning.binning_statistics: BinningTable
optbinning.scorecard.scorecard: Scorecard
pygam.callbacks: Accuracy Deviance Diffs
pygam.distributions: BinomialDist NormalDist
pygam.links: LogitLink IdentityLink
pygam.pygam: GAM LogisticGAM LinearGAM
pygam.terms: FactorTerm Intercept LinearTerm SplineTerm TensorTerm TermList
statsmodels.base.data: ModelData PandasData
statsmodels.base.elastic_net: RegularizedResults RegularizedResultsWrapper
statsmodels.discrete.discrete_model: BinaryResultsWrapper Logit LogitResults Probit ProbitResults
statsmodels.discrete.discrete_model: L1BinaryResults L1BinaryResultsWrapper Poisson PoissonResults
statsmodels.discrete.discrete_model: PoissonResultsWrapper
statsmodels.genmod.families.family: Binomial Gaussian Gamma InverseGaussian NegativeBinomial Poisson
statsmodels.genmod.families.family: Tweedie
statsmodels.genmod.families.links: Logit Probit Cauchy CLogLog LogLog Identity Log LogC Power Sqrt
statsmodels.genmod.families.links: InversePower InverseSquared NegativeBinomial logit probit cauchy
statsmodels.genmod.families.links: cloglog loglog identity log logc sqrt inverse_power
statsmodels.genmod.families.links: inverse_squared nbinom
statsmodels.genmod.families.varfuncs: Binomial NegativeBinomial VarianceFunction Power
statsmodels.genmod.generalized_linear_model: GLM GLMResults GLMResultsWrapper
statsmodels.regression.linear_model: OLS WLS OLSResults RegressionResults RegressionResultsWrapper
""")

# Libraries that build on scikit-learn.
CLASSES |= _names("""
category_encoders.backward_difference: BackwardDifferenceEncoder
category_encoders.basen: BaseNEncoder
category_encoders.binary: BinaryEncoder
category_encoders.cat_boost: CatBoostEncoder
category_encoders.count: CountEncoder
category_encoders.gray: GrayEncoder
category_encoders.helmert: HelmertEncoder
category_encoders.james_stein: JamesSteinEncoder
category_encoders.leave_one_out: LeaveOneOutEncoder
category_encoders.m_estimate: MEstimateEncoder
category_encoders.one_hot: OneHotEncoder
category_encoders.ordinal: OrdinalEncoder
category_encoders.polynomial: PolynomialEncoder
category_encoders.quantile_encoder: QuantileEncoder
category_encoders.rankhot: RankHotEncoder
category_encoders.sum_coding: SumEncoder
category_encoders.target_encoder: TargetEncoder
category_encoders.woe: WOEEncoder
feature_engine.creation.cyclical_features: CyclicalFeatures
feature_engine.creation.math_features: MathFeatures
feature_engine.creation.relative_features: RelativeFeatures
feature_engine.discretisation.arbitrary: ArbitraryDiscretiser
feature_engine.discretisation.decision_tree: DecisionTreeDiscretiser
feature_engine.discretisation.equal_frequency: EqualFrequencyDiscretiser
feature_engine.discretisation.equal_width: EqualWidthDiscretiser
feature_engine.discretisation.geometric_width: GeometricWidthDiscretiser
feature_engine.encoding.count_frequency: CountFrequencyEncoder
feature_engine.encoding.decision_tree: DecisionTreeEncoder
feature_engine.encoding.mean_encoding: MeanEncoder
feature_engine.encoding.one_hot: OneHotEncoder
feature_engine.encoding.ordinal: OrdinalEncoder
feature_engine.encoding.rare_label: RareLabelEncoder
feature_engine.encoding.woe: WoEEncoder
feature_engine.imputation.arbitrary_number: ArbitraryNumberImputer
feature_engine.imputation.categorical: CategoricalImputer
feature_engine.imputation.end_tail: EndTailImputer
feature_engine.imputation.mean_median: MeanMedianImputer
feature_engine.imputation.missing_indicator: AddMissingIndicator
feature_engine.outliers.artbitrary: ArbitraryOutlierCapper
feature_engine.outliers.winsorizer: Winsorizer
feature_engine.pipeline.pipeline: Pipeline
feature_engine.preprocessing.match_columns: MatchVariables
feature_engine.scaling.mean_normalization: MeanNormalizationScaler
feature_engine.selection.drop_constant_features: DropConstantFeatures
feature_engine.selection.drop_correlated_features: DropCorrelatedFeatures
feature_engine.selection.drop_duplicate_features: DropDuplicateFeatures
feature_engine.selection.drop_features: DropFeatures
feature_engine.selection.drop_psi_features: DropHighPSIFeatures
feature_engine.selection.information_value: SelectByInformationValue
feature_engine.selection.mrmr: MRMR
feature_engine.selection.probe_feature_selection: ProbeFeatureSelection
feature_engine.selection.recursive_feature_addition: RecursiveFeatureAddition
feature_engine.selection.recursive_feature_elimination: RecursiveFeatureElimination
feature_engine.selection.shuffle_features: SelectByShuffling
feature_engine.selection.single_feature_performance: SelectBySingleFeaturePerformance
feature_engine.selection.smart_correlation_selection: SmartCorrelatedSelection
feature_engine.selection.target_mean_selection: SelectByTargetMeanPerformance
feature_engine.transformation.arcsin: ArcsinTransformer
feature_engine.transformation.arcsinh: ArcSinhTransformer
feature_engine.transformation.boxcox: BoxCoxTransformer
feature_engine.transformation.log: LogCpTransformer LogTransformer
feature_engine.transformation.power: PowerTransformer
feature_engine.transformation.reciprocal: ReciprocalTransformer
feature_engine.transformation.yeojohnson: YeoJohnsonTransformer
feature_engine.wrappers.wrappers: SklearnTransformerWrapper
imblearn.combine._smote_enn: SMOTEENN
imblearn.combine._smote_tomek: SMOTETomek
imblearn.ensemble._bagging: BalancedBaggingClassifier
imblearn.ensemble._easy_ensemble: EasyEnsembleClassifier
imblearn.ensemble._forest: BalancedRandomForestClassifier
imblearn.ensemble._weight_boosting: RUSBoostClassifier
imblearn.over_sampling._adasyn: ADASYN
imblearn.over_sampling._random_over_sampler: RandomOverSampler
imblearn.over_sampling._smote.base: SMOTE SMOTENC
imblearn.over_sampling._smote.filter: BorderlineSMOTE SVMSMOTE
imblearn.pipeline: Pipeline
imblearn.under_sampling._prototype_generation._cluster_centroids: ClusterCentroids
imblearn.under_sampling._prototype_selection._edited_nearest_neighbours:
    AllKNN EditedNearestNeighbours RepeatedEditedNearestNeighbours
imblearn.under_sampling._prototype_selection._nearmiss: NearMiss
imblearn.under_sampling._prototype_selection._neighbourhood_cleaning_rule:
    NeighbourhoodCleaningRule
imblearn.under_sampling._prototype_selection._one_sided_selection: OneSidedSelection
imblearn.under_sampling._prototype_selection._random_under_sampler: RandomUnderSampler
imblearn.under_sampling._prototype_selection._tomek_links: TomekLinks
interpret.glassbox._ebm._ebm: ExplainableBoostingClassifier ExplainableBoostingRegressor
""")

# What earlier versions wrote, for a model that is read in its own environment.
CLASSES |= _names("""
pandas.core.arrays.string_: StringArray StringDtype
pandas.core.arrays.string_arrow: ArrowStringArray
sklearn._loss.glm_distribution: GammaDistribution PoissonDistribution TweedieDistribution
sklearn.ensemble._gb_losses: BinomialDeviance ExponentialLoss HuberLossFunction LeastAbsoluteError
sklearn.ensemble._gb_losses: LeastSquaresError QuantileLossFunction
sklearn.ensemble._hist_gradient_boosting.loss: BinaryCrossEntropy LeastAbsoluteDeviation
sklearn.ensemble._hist_gradient_boosting.loss: LeastSquares Poisson
sklearn.linear_model._glm.link: IdentityLink LogLink
sklearn.metrics._dist_metrics: EuclideanDistance ManhattanDistance
sklearn.metrics._scorer: _PredictScorer _ProbaScorer _ThresholdScorer
sklearn.neighbors._dist_metrics: EuclideanDistance ManhattanDistance
sklearn.preprocessing._data: PolynomialFeatures
sklearn.utils: Bunch
xgboost.compat: XGBoostLabelEncoder
""")

ALLOWED = VALUES | FINISHERS | STARTERS | ARGUMENTS | NAMED_TUPLES | CLASSES
