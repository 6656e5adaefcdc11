"""The numbers behind the charts, in bounded size, as `to_dict()` gives them."""
