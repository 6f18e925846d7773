name: napari-wheresee
display_name: WhereSee
categories: [Image Processing, Annotation, IO]
contributions:
  commands:
    - id: napari-wheresee.read_slide
      title: Open a slide
      python_name: napari_wheresee.plugin.manifest.reader:get_slide_reader
    - id: napari-wheresee.read_overlays
      title: Open WhereSee overlays
      python_name: napari_wheresee.plugin.manifest.overlay_files:get_overlay_reader
    - id: napari-wheresee.write_overlays
      title: Save WhereSee overlays
      python_name: napari_wheresee.plugin.manifest.overlay_files:write_layers
    - id: napari-wheresee.read_regions
      title: Import regions, or show exported annotations
      python_name: napari_wheresee.plugin.manifest.region_reader:get_region_reader
    - id: napari-wheresee.write_geojson
      title: Export for QuPath
      python_name: napari_wheresee.plugin.manifest.review_writer:write_review
    - id: napari-wheresee.write_asap
      title: Export for ASAP
      python_name: napari_wheresee.plugin.manifest.review_writer:write_review
    - id: napari-wheresee.write_tables
      title: Export tiles and glimpses
      python_name: napari_wheresee.plugin.manifest.review_writer:write_review
    - id: napari-wheresee.write_report
      title: Export a report
      python_name: napari_wheresee.plugin.manifest.review_writer:write_review
    - id: napari-wheresee.dock
      title: Score tiles
      python_name: napari_wheresee.plugin.dock:Dock
    - id: napari-wheresee.synthetic
      title: Open the synthetic slide
      python_name: napari_wheresee.plugin.manifest.sample_data:synthetic
    - id: napari-wheresee.core_0
      title: Download a real core scored 0
      python_name: napari_wheresee.plugin.manifest.sample_data:core_0
    - id: napari-wheresee.core_1
      title: Download a real core scored 1+
      python_name: napari_wheresee.plugin.manifest.sample_data:core_1
    - id: napari-wheresee.core_2
      title: Download a real core scored 2+
      python_name: napari_wheresee.plugin.manifest.sample_data:core_2
    - id: napari-wheresee.core_3
      title: Download a real core scored 3+
      python_name: napari_wheresee.plugin.manifest.sample_data:core_3
  readers:
    - command: napari-wheresee.read_slide
      accepts_directories: true
      filename_patterns:
        ["*.svs", "*.tif", "*.tiff", "*.btf", "*.ndpi", "*.scn", "*.bif", "*.mrxs", "*.dcm",
         "*.zarr", "*.jpg", "*.jpeg", "*.png", "*.bmp", "*.tf2", "*.tf8", "*.ptif", "*.qptiff",
         "*.avs", "*.czi", "*.vms", "*.vmu", "*.svslide", "*.jfif", "*.jpe", "*.webp"]
    - command: napari-wheresee.read_overlays
      filename_patterns: ["*.wheresee"]
    - command: napari-wheresee.read_regions
      filename_patterns: ["*.geojson", "*.geojson.gz", "*.xml", "*.ndpa"]
  writers:
    # Images are accepted and left out, so that Save All Layers works beside a slide.
    - command: napari-wheresee.write_overlays
      display_name: overlays
      layer_types: ["points*", "shapes*", "labels*", "vectors*", "image*"]
      filename_extensions: [".wheresee"]
    - command: napari-wheresee.write_geojson
      display_name: QuPath GeoJSON
      layer_types: ["points*", "shapes*", "labels*", "vectors*", "image*"]
      filename_extensions: [".geojson"]
    - command: napari-wheresee.write_asap
      display_name: ASAP XML
      layer_types: ["points*", "shapes*", "labels*", "vectors*", "image*"]
      filename_extensions: [".xml"]
    - command: napari-wheresee.write_report
      display_name: report
      layer_types: ["points*", "shapes*", "labels*", "vectors*", "image*"]
      filename_extensions: [".html"]
    # With the slide only, so that a single layer's CSV stays napari's own.
    - command: napari-wheresee.write_tables
      display_name: tiles and glimpses
      layer_types: ["points*", "shapes*", "labels*", "vectors*", "image+"]
      filename_extensions: [".csv"]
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
