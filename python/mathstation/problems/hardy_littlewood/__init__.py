"""The Hardy-Littlewood maximal inequality."""
