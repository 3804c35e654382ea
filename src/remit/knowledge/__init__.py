"""What the team knows beside the code: role memory and project docs."""
