"""The page, its 2D panes, maps and charts, drawn by matplotlib. A 3D pane is an image from `view3d`."""
