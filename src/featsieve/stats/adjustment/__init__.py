"""Take what covariates explain out of the data that a method sees."""
