"""A formula's error on a table. srharness makes these certificates; only their page is here."""
