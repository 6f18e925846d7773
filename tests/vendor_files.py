"""Minimal files in each scanner's layout. Each takes an image and returns the path to open."""

import struct

import imagecodecs
import numpy as np
import pydicom
import tifffile
from images import pattern, reduced
from PIL import Image

MPP = 0.25
PER_CM = {"resolution": (1e4 / MPP, 1e4 / MPP), "resolutionunit": "centimeter"}
TILED = {"tile": (128, 128), "compression": "jpeg", "metadata": None, "photometric": "rgb"}
LABEL = np.zeros((260, 350, 3), np.uint8)


def svs(folder, image, fields=f"|AppMag = 20|MPP = {MPP}", label_first=False, **options):
    path, head = folder / "slide.svs", "Aperio Image Library v12\n"
    label = (LABEL, {"description": head + "label 350x260", "subfiletype": 1, "metadata": None})
    pages = [
        (image, TILED | options | {"description": f"{head}700x520 (128x128) JPEG/RGB{fields}"}),
        (reduced(image, 2), {"description": head + "700x520 -> 350x260", "metadata": None}),
        (reduced(image, 4), TILED | options | {"description": head + "700x520 -> 175x130"}),
    ]
    with tifffile.TiffWriter(path) as tiff:
        for pixels, settings in [label, *pages] if label_first else [*pages, label]:
            tiff.write(pixels, **settings)
    return path


def svs_rgb_jpeg(folder, image):
    """As Aperio writes them: RGB components, and no marker that says so."""

    def tiles(level):
        for tile in _tiles(level, 128):
            stream = imagecodecs.jpeg8_encode(tile, 95, colorspace="RGB", outcolorspace="RGB")
            stream = stream[:2] + stream[stream.index(b"\xff\xdb") :]
            for old, new in zip(b"RGB", b"\0\1\2", strict=True):
                stream = stream.replace(bytes([old, 0x11, 0]), bytes([new, 0x11, 0]), 1)
            yield stream.replace(b"\x03R\0G\0B\0", b"\x03\0\0\1\0\2\0", 1)

    path = folder / "slide.svs"
    description = f"Aperio Image Library v12\n700x520|MPP = {MPP}"
    options = TILED | {"compressionargs": {"outcolorspace": "RGB"}, "description": description}
    tifffile.imwrite(path, tiles(image), shape=image.shape, dtype="uint8", **options)
    return path


def svs_33005(folder, image):
    return svs(folder, image, compression=33005)


def svs_33003(folder, image):
    ycbcr = np.asarray(Image.fromarray(image).convert("YCbCr"))
    return svs(
        folder, ycbcr, compression=33003, compressionargs={"mct": False, "codecformat": "j2k"}
    )


def philips(folder, image):
    """Every level is padded to whole tiles."""

    def spacing(factor):
        side = MPP * factor / 1000
        return (
            '<DataObject ObjectType="PixelDataRepresentation">'
            f'<Attribute Name="DICOM_PIXEL_SPACING">"{side}" "{side}"</Attribute></DataObject>'
        )

    description = (
        '<?xml version="1.0"?><DataObject ObjectType="DPUfsImport">'
        '<Attribute Name="PIM_DP_SCANNED_IMAGES"><Array><DataObject>'
        '<Attribute Name="PIM_DP_IMAGE_TYPE">WSI</Attribute>'
        '<Attribute Name="PIIM_PIXEL_DATA_REPRESENTATION_SEQUENCE"><Array>'
        f"{spacing(1)}{spacing(2)}{spacing(4)}" + "</Array></Attribute></DataObject>" * 2
    )
    path = folder / "slide.tiff"
    with tifffile.TiffWriter(path) as tiff:
        for factor in (1, 2, 4):
            level = _padded(reduced(image, factor), 128)
            text = description if factor == 1 else f"level={factor // 2} mag={40 // factor}"
            about = {"software": "Philips DP v1.0", "subfiletype": int(factor > 1)}
            tiff.write(level, description=text, **about, **TILED)
    return path


def leica(folder, image, offset=(256, 128)):
    height, width = image.shape[:2]
    nm = round(MPP * 1000)

    def described(ifd, size, view, corner):
        return (
            '<image><creationDate>2020</creationDate><device model="SCN400" version="1"/>'
            f'<pixels><dimension sizeX="{size[0]}" sizeY="{size[1]}" r="0" ifd="{ifd}"/></pixels>'
            f'<view sizeX="{view[0] * nm}" sizeY="{view[1] * nm}" offsetX="{corner[0] * nm}" '
            f'offsetY="{corner[1] * nm}"/><scanSettings>'
            "<objectiveSettings><objective>40</objective>"
            "</objectiveSettings><illuminationSettings><illuminationSource>brightfield"
            "</illuminationSource></illuminationSettings></scanSettings></image>"
        )

    glass = (width + 2 * offset[0], height + 2 * offset[1])
    description = (
        '<?xml version="1.0"?><scn xmlns="http://www.leica-microsystems.com/scn/2010/10/01">'
        f'<collection sizeX="{glass[0] * nm}" sizeY="{glass[1] * nm}">'
        f"{described(0, LABEL.shape[1::-1], glass, (0, 0))}"
        f"{described(1, (width, height), (width, height), offset)}</collection></scn>"
    )
    path = folder / "slide.scn"
    with tifffile.TiffWriter(path, bigtiff=True) as tiff:
        tiff.write(LABEL, description=description, **TILED)
        tiff.write(image, **TILED, **PER_CM)
    return path


def ventana(folder, image, stitching=None):
    packet = f'<?xml version="1.0"?><iScan Magnification="40" ScanRes="{MPP}"/>'.encode()
    path = folder / "slide.bif"
    with tifffile.TiffWriter(path, bigtiff=True) as tiff:
        tiff.write(
            LABEL, description="Label Image", extratags=[(700, 1, len(packet), packet)], **TILED
        )
        tags = [(700, 1, len(stitching), stitching)] if stitching else []
        tiff.write(image, description="level=0 mag=40 quality=95", extratags=tags, **TILED)
        tiff.write(reduced(image, 2), description="level=1 mag=20 quality=95", **TILED)
    return path


def ndpi(folder, image, centre=(0, 0)):
    """A TIFF with 64-bit links between its directories, and one JPEG for each level."""
    content, link = bytearray(b"II*\0" + bytes(8)), 4

    def stored(data):
        content.extend(data + bytes(len(data) % 2))
        return len(content) - len(data) - len(data) % 2

    for pixels, lens in ((image, 40.0), (reduced(image, 4), 10.0), (LABEL, -1.0)):
        stream, (height, width) = imagecodecs.jpeg8_encode(pixels, 95), pixels.shape[:2]
        density = stored(struct.pack("<II", round(1e4 / MPP * abs(lens) / 40), 1))
        tags = [
            *[(256, 4, 1, width), (257, 4, 1, height), (258, 3, 3, stored(b"\x08\0" * 3))],
            *[(259, 3, 1, 7), (262, 3, 1, 6), (271, 2, 10, stored(b"Hamamatsu\0"))],
            *[(273, 4, 1, stored(stream)), (277, 3, 1, 3), (278, 4, 1, height)],
            *[(279, 4, 1, len(stream)), (282, 5, 1, density), (283, 5, 1, density)],
            *[(296, 3, 1, 3), (65420, 4, 1, 1)],
            *[
                (65421, 11, 1, int(np.float32(lens).view(np.uint32))),
                (65422, 9, 1, centre[0]),
                (65423, 9, 1, centre[1]),
                (65424, 9, 1, 0),
            ],
        ]
        struct.pack_into("<Q", content, link, len(content))
        content += struct.pack("<H", len(tags)) + b"".join(struct.pack("<HHII", *t) for t in tags)
        link = len(content)
        content += bytes(8 + 4 * len(tags))
    (folder / "slide.ndpi").write_bytes(content)
    return folder / "slide.ndpi"


def mirax(folder, image, skip=()):
    (folder / "slide").mkdir()
    rows, columns = (side // 128 for side in _padded(image, 128).shape[:2])
    data, entries, identity = b"", [], "0" * 32
    for number, tile in enumerate(_tiles(image, 128)):
        if number not in skip:
            stream = imagecodecs.jpeg8_encode(tile, 95)
            entries.append(struct.pack("<4i", number, len(data), len(stream), 0))
            data += stream
    # The root table, its one list, and that list's one page.
    links = struct.pack("<7i", 45, 0, 49, 0, 57, len(entries), 0)
    (folder / "slide/Index.dat").write_bytes(
        b"01.02" + identity.encode() + links + b"".join(entries)
    )
    (folder / "slide/Data0000.dat").write_bytes(data)
    settings = f"""[GENERAL]
        SLIDE_VERSION=1.9|SLIDE_ID={identity}|IMAGENUMBER_X={columns}|IMAGENUMBER_Y={rows}
        OBJECTIVE_MAGNIFICATION=20|CameraImageDivisionsPerSide=1
        [HIERARCHICAL]|HIER_COUNT=1|NONHIER_COUNT=1|INDEXFILE=Index.dat
        HIER_0_NAME=Slide zoom level|HIER_0_COUNT=1|HIER_0_VAL_0_SECTION=LEVEL0
        NONHIER_0_NAME=Nothing|NONHIER_0_COUNT=1|NONHIER_0_VAL_0=Nothing
        [DATAFILE]|FILE_COUNT=1|FILE_0=Data0000.dat
        [LEVEL0]|OVERLAP_X=0|OVERLAP_Y=0|IMAGE_FORMAT=JPEG|IMAGE_FILL_COLOR_BGR=16777215
        MICROMETER_PER_PIXEL_X={MPP}|MICROMETER_PER_PIXEL_Y={MPP}|IMAGE_CONCAT_FACTOR=0
        DIGITIZER_WIDTH=128|DIGITIZER_HEIGHT=128"""
    lines = [line.strip() for line in settings.replace("|", "\n").splitlines()]
    (folder / "slide/Slidedat.ini").write_text("\n".join(lines))
    (folder / "slide.mrxs").write_bytes(imagecodecs.jpeg8_encode(pattern(64, 64)))
    return folder / "slide.mrxs"


def trestle(folder, image):
    """Its tiles overlap by 32 pixels."""
    padded = np.pad(image, [(0, 128), (0, 128), (0, 0)], constant_values=255)
    rows, columns = (range(0, side - 32, 96) for side in image.shape[:2])
    stored = np.vstack(
        [np.hstack([padded[y : y + 128, x : x + 128] for x in columns]) for y in rows]
    )
    about = {"software": "MedScan 3", "description": "Objective Power=40;OverlapsXY=32 32"}
    tifffile.imwrite(folder / "slide.tif", stored, resolution=(MPP, MPP), **about, **TILED)
    return folder / "slide.tif"


def vms(folder, image):
    """Its pixels are in JPEG files beside it."""
    for name, pixels in (("scan", image), ("map", reduced(image, 8)), ("macro", LABEL)):
        Image.fromarray(pixels).save(
            folder / f"{name}.jpg",
            quality=95,
            subsampling=0,
            restart_marker_blocks={"scan": 4, "map": 1, "macro": 0}[name],
        )
    lines = ["[Virtual Microscope Specimen]", "NoLayers=1", "NoJpegColumns=1", "NoJpegRows=1"]
    lines += ["ImageFile=scan.jpg", "MapFile=map.jpg", "MacroImage=macro.jpg", "SourceLens=40"]
    (folder / "slide.vms").write_text("\n".join(lines) + "\n")
    return folder / "slide.vms"


def czi(folder, *scenes):
    """One uncompressed block for each scene, with a gap of 100 pixels between them."""

    def segment(name, data):
        return struct.pack("<16sqq", name, len(data), len(data)) + data

    body, entries, left = b"", [], 0
    for number, image in enumerate(scenes):
        height, width = image.shape[:2]
        axes = [
            (b"X", left, width),
            (b"Y", 0, height),
            (b"C", 0, 1),
            (b"S", number, 1),
            (b"M", 0, 1),
        ]
        entry = struct.pack("<2siqiiB5xi", b"DV", 3, 544 + len(body), 0, 0, 0, len(axes))
        entries.append(
            entry + b"".join(struct.pack("<4siifi", a, at, n, 0, n) for a, at, n in axes)
        )
        head = (struct.pack("<iiq", 0, 0, image.size) + entries[-1]).ljust(256, b"\0")
        body, left = (
            body + segment(b"ZISRAWSUBBLOCK", head + image[..., ::-1].tobytes()),
            left + width + 100,
        )
    sizes = {"X": left - 100, "Y": max(len(each) for each in scenes), "S": len(scenes)}
    about = "".join(f"<Size{axis}>{size}</Size{axis}>" for axis, size in sizes.items())
    scale = "".join(f'<Distance Id="{axis}"><Value>{MPP / 1e6}</Value></Distance>' for axis in "XY")
    xml = f"<ImageDocument><Metadata><Information><Image>{about}</Image></Information>"
    xml = f"{xml}<Scaling><Items>{scale}</Items></Scaling></Metadata></ImageDocument>".encode()
    parts = [
        segment(b"ZISRAWMETADATA", struct.pack("<ii248x", len(xml), 0) + xml),
        segment(b"ZISRAWDIRECTORY", struct.pack("<i124x", len(entries)) + b"".join(entries)),
        segment(b"ZISRAWATTDIR", bytes(256)),
    ]
    metadata, directory, attachments = 544 + len(body) + np.cumsum([0, *map(len, parts[:2])])
    head = struct.pack("<ii8x32xiqqiq", 1, 0, 0, directory, metadata, 0, attachments)
    (folder / "slide.czi").write_bytes(
        segment(b"ZISRAWFILE", head.ljust(512, b"\0")) + body + b"".join(parts)
    )
    return folder / "slide.czi"


def dicom(folder, image, name="slide", series=None, factors=(1,)):
    """With several levels, each is padded to whole tiles."""
    series = series or pydicom.uid.generate_uid()
    levels = {f: _padded(reduced(image, f), 128) if factors[1:] else image for f in factors}
    (folder / "dicom").mkdir(exist_ok=True)
    for kind, factor, pixels in (
        ("LABEL", 1, LABEL),
        *(("VOLUME", *each) for each in levels.items()),
    ):
        frames = list(_tiles(pixels, 128))
        file, measures, shared = pydicom.Dataset(), pydicom.Dataset(), pydicom.Dataset()
        measures.PixelSpacing = [factor * MPP / 1000] * 2
        shared.PixelMeasuresSequence = [measures]
        facts = {
            "SOPClassUID": pydicom.uid.VLWholeSlideMicroscopyImageStorage,
            "SOPInstanceUID": pydicom.uid.generate_uid(),
            "SeriesInstanceUID": series,
            "ImageType": ["ORIGINAL", "PRIMARY", kind, "NONE"],
            "DimensionOrganizationType": "TILED_FULL",
            "SharedFunctionalGroupsSequence": [shared],
            "TotalPixelMatrixColumns": pixels.shape[1],
            "TotalPixelMatrixRows": pixels.shape[0],
            "TotalPixelMatrixFocalPlanes": 1,
        }
        for key, value in facts.items():
            setattr(file, key, value)
        file.set_pixel_data(np.stack(frames), "RGB", 8)
        level = kind if factor == 1 else f"{kind}-{factor}"
        file.save_as(folder / "dicom" / f"{name}-{level}.dcm", enforce_file_format=True)
    return folder / "dicom"


def _padded(image, tile):
    spare = [(0, -side % tile) for side in image.shape[:2]]
    return np.pad(image, [*spare, (0, 0)], constant_values=255)


def _tiles(image, tile):
    padded = _padded(image, tile)
    for y in range(0, padded.shape[0], tile):
        for x in range(0, padded.shape[1], tile):
            yield np.ascontiguousarray(padded[y : y + tile, x : x + tile])
