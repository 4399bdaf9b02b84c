"""The allow-list of the tools' JSON fields. Of any other field, the name and the value both go."""

import re
from enum import Enum, auto

from corpus_tasks.stages.exports.commands import FFPROBE, MEDIAINFO, MKVMERGE


class Kind(Enum):
    """What may stay of a field's value."""

    CONSTANT = auto()  # All of it: ffprobe takes it from a table of its own, never from the file.
    TECHNICAL = auto()  # Numbers, and the words that the vocabulary has.
    MEASURE = auto()  # A number or a length of time.
    MESSAGE = auto()  # As for a line of a log.
    LANGUAGE = auto()  # A well-formed code.
    TITLE = auto()  # The words that imply a flag.
    FILE_NAME = auto()  # A known extension.
    DATE = auto()  # Its format.
    UID = auto()  # Whether it is decimal or hexadecimal.
    BINARY = auto()  # Its length.
    PRIVATE = auto()  # Only whether it is empty.
    TAGS = auto()  # A section whose keys come from the file: they are looked up in `_TAGS`.


def _table(**names: str) -> dict[str, Kind]:
    return {name: Kind[kind] for kind, listed in names.items() for name in listed.split()}


_FFPROBE = _table(
    CONSTANT="""
        codec_name codec_long_name profile codec_type pix_fmt color_range color_space color_transfer
        color_primaries chroma_location field_order sample_fmt format_name format_long_name
        side_data_type displaymatrix mime_codec_string dv_md_compression projection flags""",
    TECHNICAL="""
        streams format disposition side_data_list index id codec_tag codec_tag_string width height
        coded_width coded_height closed_captions film_grain has_b_frames sample_aspect_ratio
        display_aspect_ratio level refs is_avc nal_length_size quarter_sample divx_packed
        r_frame_rate avg_frame_rate time_base start_pts start_time duration_ts duration bit_rate
        max_bit_rate bits_per_raw_sample bits_per_sample nb_frames extradata_size sample_rate
        channels channel_layout initial_padding dmix_mode ltrt_cmixlev ltrt_surmixlev loro_cmixlev
        loro_surmixlev ts_id ts_packetsize view_ids_available view_pos_available nb_streams
        nb_programs nb_stream_groups size probe_score default dub original comment lyrics karaoke
        forced hearing_impaired visual_impaired clean_effects attached_pic timed_thumbnails
        non_diegetic captions descriptions metadata dependent still_image multilayer max_bitrate
        min_bitrate avg_bitrate buffer_size vbv_delay service_type rotation inverted view
        dv_version_major dv_version_minor dv_profile dv_level rpu_present_flag el_present_flag
        bl_present_flag dv_bl_signal_compatibility_id red_x red_y green_x green_y blue_x blue_y
        white_point_x white_point_y min_luminance max_luminance max_content max_average
        ambient_illuminance ambient_light_x ambient_light_y crop_top crop_bottom crop_left
        crop_right packets programs stream_groups stream_index pts pts_time dts dts_time
        duration_time pos skip_samples discard_padding skip_reason discard_reason""",
    FILE_NAME="filename",
    TAGS="tags",
)

_MKVMERGE = _table(
    TECHNICAL="""
        container properties tracks attachments chapters global_tags track_tags programs type
        recognized supported identification_format_version container_type is_providing_timestamps
        timestamp_scale num_entries num_index_entries track_id number stream_id sub_stream_id
        program_number multiplexed_tracks teletext_page codec codec_id codec_private_length
        codec_delay packetizer content_type content_encoding_algorithms encoding text_subtitles
        aac_is_sbr audio_channels audio_sampling_frequency audio_bits_per_sample audio_emphasis
        pixel_dimensions display_dimensions display_unit cropping stereo_mode alpha_mode
        default_duration minimum_timestamp default_track enabled_track forced_track flag_original
        flag_commentary flag_hearing_impaired flag_visual_impaired flag_text_descriptions
        color_matrix_coefficients color_transfer_characteristics color_bits_per_channel
        chroma_siting chroma_subsample cb_subsample chromaticity_coordinates white_color_coordinates
        max_content_light max_frame_light max_luminance min_luminance color_range color_primaries
        id size duration""",
    MESSAGE="errors warnings",
    LANGUAGE="language language_ietf",
    TITLE="title track_name",
    FILE_NAME="file_name",
    DATE="date_local date_utc",
    UID="uid segment_uid next_segment_uid previous_segment_uid",
    BINARY="codec_private_data",
    PRIVATE="description muxing_application writing_application service_name service_provider",
)

# MediaInfo lets a file's tags fill any of these, so none of them is a constant.
_MEDIAINFO = _table(
    TECHNICAL="""
        creatingLibrary name version url media track @type @typeorder ID MenuID StreamOrder Type
        FirstPacketOrder VideoCount AudioCount TextCount OtherCount ImageCount MenuCount
        FileExtension FileSize StreamSize HeaderSize DataSize FooterSize IsStreamable Format
        Format_Version Format_Profile Format_Level Format_Tier Format_AdditionalFeatures
        Format_Commercial_IfAny Format_Compression Format_Settings Format_Settings_BVOP
        Format_Settings_CABAC Format_Settings_Endianness Format_Settings_Floor Format_Settings_GMC
        Format_Settings_GOP Format_Settings_Matrix Format_Settings_ModeExtension Format_Settings_PS
        Format_Settings_PictureStructure Format_Settings_QPel Format_Settings_RefFrames
        Format_Settings_SBR Format_Settings_Sign Format_Settings_SliceCount HDR_Format
        HDR_Format_Version HDR_Format_Profile HDR_Format_Level HDR_Format_Settings
        HDR_Format_Compatibility HDR_Format_Compression CodecID CodecID_Compatible CodecID_Version
        MuxingMode MuxingMode_MoreInfo Duration Duration_Start Duration_End Duration_Start2End
        Duration_Start_Command Duration_End_Command Duration_FirstFrame Duration_LastFrame
        Source_Duration Source_Duration_LastFrame Source_FrameCount Source_StreamSize Delay
        Delay_DropFrame Delay_Original_DropFrame Video_Delay BitRate OverallBitRate BufferSize
        FrameRate FrameRate_Real FrameCount Width Height Stored_Width Stored_Height Sampled_Width
        Sampled_Height Width_CleanAperture Height_CleanAperture PixelAspectRatio DisplayAspectRatio
        Rotation Standard ColorSpace ChromaSubsampling ChromaSubsampling_Position BitDepth
        BitDepth_Detected ScanType ScanType_StoreMethod ScanOrder Compression Gop_OpenClosed
        Gop_OpenClosed_FirstFrame colour_description_present colour_range colour_primaries
        transfer_characteristics matrix_coefficients MasteringDisplay_ColorPrimaries
        MasteringDisplay_Luminance MaxCLL MaxFALL MultiView_Count Channels ChannelPositions
        ChannelLayout SamplesPerFrame SamplingRate SamplingCount ServiceKind ServiceType Alignment
        Interleaved Interleave_Duration Interleave_Preload Interleave_VideoFrames AlternateGroup
        Default Forced Cover ElementCount Events_Total Events_PaintOn Events_PopOn Events_RollUp
        Lines_Count Lines_MaxCountPerEvent FirstDisplay_Delay_Frames FirstDisplay_Type
        List_StreamKind List_StreamPos Delay_Settings""",
    LANGUAGE="Language",
    TITLE="Title Movie",
    FILE_NAME="@ref",
    DATE="Encoded_Date Tagged_Date Recorded_Date File_Created_Date File_Modified_Date",
    UID="UniqueID",
    PRIVATE="""
        Encoded_Application Encoded_Library Encoded_Library_Name Encoded_Library_Version
        Encoded_Library_Settings ServiceName ServiceProvider Comment Description Copyright Genre
        Performer Album Released_Date TimeCode TimeCode_FirstFrame""",
    TAGS="extra",
)
# A variant of a MediaInfo field is of that field's kind.
_VARIANT = re.compile(r"(_(Source|Original|Mode|Minimum|Maximum|Nominal|Min|Max|Num|Den|Local))+$")

_FIELDS = {FFPROBE: _FFPROBE, MKVMERGE: _MKVMERGE, MEDIAINFO: _MEDIAINFO}

# In lower case. Most of these are in MediaInfo's `extra`, beside the file's own tags.
_TAGS = _table(
    TECHNICAL="""
        mimetype major_brand compatible_brands vendor_id _statistics_tags istruncated
        codecconfigurationbox errordetectiontype format_identifier captionservicename
        captionservicedescriptor_ispresent source_delay_source bitrate_mode dsurmod""",
    MEASURE="""
        bps duration number_of_frames number_of_bytes minor_version rotate variant_bitrate bsid
        dialnorm dialnorm_average dialnorm_minimum dialnorm_maximum compr dynrng acmod lfeon
        intra_dc_precision mdhd_duration source_delay duration_firstframe duration_lastframe
        overallbitrate_precision_min overallbitrate_precision_max pointer_field section_length
        numberofdynamicobjects complexityindex crc_error_pos""",
    LANGUAGE="language",
    TITLE="title handler_name",
    FILE_NAME="filename attachments",
    DATE="creation_time _statistics_writing_date_utc",
    PRIVATE="""
        encoder software comment description artist album genre date copyright service_name
        service_provider timecode statistics _statistics_writing_app fileextension_invalid""",
)
_TAG_LANGUAGE = re.compile(r"-(eng|und)$")
_CHAPTER_TIME = re.compile(r"_\d\d_\d\d_\d\d_\d{3}")
_MKVMERGE_TAG = "tag_"


def kind_of(tool: str, key: str, *, is_tag: bool) -> Kind | None:
    """Return what may stay of this field's value, or None if it is not on the list."""
    if key.startswith(_MKVMERGE_TAG) and not is_tag:
        return kind_of(tool, key.removeprefix(_MKVMERGE_TAG), is_tag=True)
    if not is_tag:
        return _FIELDS[tool].get(_VARIANT.sub("", key))
    if _CHAPTER_TIME.fullmatch(key):
        return Kind.PRIVATE
    return _TAGS.get(_TAG_LANGUAGE.sub("", key.lower()))
