"""The predictive models that judge a selection and score new rows."""
