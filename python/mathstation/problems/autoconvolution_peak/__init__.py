"""The least peak of an autoconvolution."""
