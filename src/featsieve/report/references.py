"""The works that methods.md cites, by the author and year that stand in its text."""

REFERENCES = {
    "Ambroise and McLachlan 2002": "Ambroise C, McLachlan GJ (2002). Selection bias in gene "
    "extraction on the basis of microarray gene-expression data. PNAS 99, 6562–6566.",
    "Benjamini and Hochberg 1995": "Benjamini Y, Hochberg Y (1995). Controlling the false "
    "discovery rate: a practical and powerful approach to multiple testing. Journal of the Royal "
    "Statistical Society B 57, 289–300.",
    "Breiman 2001": "Breiman L (2001). Random forests. Machine Learning 45, 5–32.",
    "Chen and Guestrin 2016": "Chen T, Guestrin C (2016). XGBoost: a scalable tree boosting "
    "system. Proceedings of KDD 2016, 785–794.",
    "Cox 1972": "Cox DR (1972). Regression models and life-tables. Journal of the Royal "
    "Statistical Society B 34, 187–220.",
    "Ding and Peng 2005": "Ding C, Peng H (2005). Minimum redundancy feature selection from "
    "microarray gene expression data. Journal of Bioinformatics and Computational Biology 3, "
    "185–205.",
    "Geurts et al. 2006": "Geurts P, Ernst D, Wehenkel L (2006). Extremely randomized trees. "
    "Machine Learning 63, 3–42.",
    "Graf et al. 1999": "Graf E, Schmoor C, Sauerbrei W, Schumacher M (1999). Assessment and "
    "comparison of prognostic classification schemes for survival data. Statistics in Medicine "
    "18, 2529–2545.",
    "Guyon et al. 2002": "Guyon I, Weston J, Barnhill S, Vapnik V (2002). Gene selection for "
    "cancer classification using support vector machines. Machine Learning 46, 389–422.",
    "Harrell et al. 1982": "Harrell FE, Califf RM, Pryor DB, Lee KL, Rosati RA (1982). Evaluating "
    "the yield of medical tests. JAMA 247, 2543–2546.",
    "Kononenko 1994": "Kononenko I (1994). Estimating attributes: analysis and extensions of "
    "RELIEF. Machine Learning: ECML-94, 171–182.",
    "Kursa and Rudnicki 2010": "Kursa MB, Rudnicki WR (2010). Feature selection with the Boruta "
    "package. Journal of Statistical Software 36(11), 1–13.",
    "Meinshausen and Bühlmann 2010": "Meinshausen N, Bühlmann P (2010). Stability selection. "
    "Journal of the Royal Statistical Society B 72, 417–473.",
    "Nogueira et al. 2018": "Nogueira S, Sechidis K, Brown G (2018). On the stability of feature "
    "selection algorithms. Journal of Machine Learning Research 18(174), 1–54.",
    "Reshef et al. 2011": "Reshef DN, Reshef YA, Finucane HK, et al. (2011). Detecting novel "
    "associations in large data sets. Science 334, 1518–1524.",
    "Tibshirani 1996": "Tibshirani R (1996). Regression shrinkage and selection via the lasso. "
    "Journal of the Royal Statistical Society B 58, 267–288.",
    "Urbanowicz et al. 2018": "Urbanowicz RJ, Olson RS, Schmitt P, Meeker M, Moore JH (2018). "
    "Benchmarking Relief-based feature selection methods for bioinformatics data mining. Journal "
    "of Biomedical Informatics 85, 168–188.",
    "Van Calster et al. 2019": "Van Calster B, McLernon DJ, van Smeden M, Wynants L, Steyerberg EW "
    "(2019). Calibration: the Achilles heel of predictive analytics. BMC Medicine 17, 230.",
    "Vickers and Elkin 2006": "Vickers AJ, Elkin EB (2006). Decision curve analysis: a novel "
    "method for evaluating prediction models. Medical Decision Making 26, 565–574.",
}


def cited_in(text: str) -> list[str]:
    return [work for citation, work in REFERENCES.items() if citation in text]
