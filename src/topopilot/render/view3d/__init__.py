"""Images of 3D panes: volumes and surfaces by ray casting, and balls, tubes and level sets by VTK."""
