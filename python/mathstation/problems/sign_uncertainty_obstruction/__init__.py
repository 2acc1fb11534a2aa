"""What polynomials of one degree cannot prove about sign uncertainty."""
