"""How Faust is set up, and every use of its private members."""
