name: napari-wheresee
display_name: WhereSee
categories: [Image Processing, Annotation, IO]
contributions:
  commands:
    - id: napari-wheresee.read_slide
      title: Open a slide
      python_name: napari_wheresee.plugin.reader:get_slide_reader
    - id: napari-wheresee.read_overlays
      title: Open WhereSee overlays
      python_name: napari_wheresee.plugin.overlay_files:get_overlay_reader
    - id: napari-wheresee.write_overlays
      title: Save WhereSee overlays
      python_name: napari_wheresee.plugin.overlay_files:write_layers
    - id: napari-wheresee.dock
      title: Score tiles
      python_name: napari_wheresee.plugin.dock:Dock
    - id: napari-wheresee.synthetic
      title: Open the synthetic slide
      python_name: napari_wheresee.plugin.sample_data:synthetic
    - id: napari-wheresee.core_0
      title: Download a real core scored 0
      python_name: napari_wheresee.plugin.sample_data:core_0
    - id: napari-wheresee.core_1
      title: Download a real core scored 1+
      python_name: napari_wheresee.plugin.sample_data:core_1
    - id: napari-wheresee.core_2
      title: Download a real core scored 2+
      python_name: napari_wheresee.plugin.sample_data:core_2
    - id: napari-wheresee.core_3
      title: Download a real core scored 3+
      python_name: napari_wheresee.plugin.sample_data:core_3
  readers:
    - command: napari-wheresee.read_slide
      accepts_directories: true
      filename_patterns:
        ["*.svs", "*.tif", "*.tiff", "*.btf", "*.ndpi", "*.scn", "*.bif", "*.mrxs", "*.dcm",
         "*.zarr", "*.jpg", "*.jpeg", "*.png", "*.bmp"]
    - command: napari-wheresee.read_overlays
      filename_patterns: ["*.wheresee"]
  writers:
    # Images are accepted and left out, so that Save All Layers works beside a slide.
    - command: napari-wheresee.write_overlays
      display_name: overlays
      layer_types: ["points*", "shapes*", "image*"]
      filename_extensions: [".wheresee"]
  widgets:
    - command: napari-wheresee.dock
      display_name: Score tiles
  sample_data:
    - command: napari-wheresee.synthetic
      key: synthetic
      display_name: Synthetic HER2 slide (0, 1+, 2+, 3+)
    - command: napari-wheresee.core_0
      key: core-0
      display_name: Real gastro-oesophageal core, 0 (downloads 3 MB)
    - command: napari-wheresee.core_1
      key: core-1
      display_name: Real gastro-oesophageal core, 1+ (downloads 3 MB)
    - command: napari-wheresee.core_2
      key: core-2
      display_name: Real gastro-oesophageal core, 2+ (downloads 4 MB)
    - command: napari-wheresee.core_3
      key: core-3
      display_name: Real gastro-oesophageal core, 3+ (downloads 4 MB)
