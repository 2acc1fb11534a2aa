"""How flat an autoconvolution can be."""
