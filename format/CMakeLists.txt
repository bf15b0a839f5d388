tracefold_room(format
  SOURCES file.cpp manifest.cpp run_files.cpp spool.cpp spooled_folder.cpp
    cube/anchor_writer.cpp cube/layout.cpp cube/reader.cpp cube/tar.cpp cube/writer.cpp
    otf2/archive_facts.cpp otf2/definition_reader.cpp otf2/definition_writer.cpp otf2/event_reader.cpp
    otf2/event_stream.cpp otf2/event_writer.cpp otf2/file_records.cpp otf2/foreign_records.cpp otf2/hidden_roots.cpp
    otf2/library.cpp otf2/losses.cpp otf2/raw_definitions.cpp otf2/reader.cpp otf2/references.cpp
    otf2/team_callbacks.cpp otf2/window_records.cpp otf2/writer.cpp
    tfold/column_reader.cpp tfold/column_writer.cpp tfold/communicator_codec.cpp tfold/definitions_codec.cpp
    tfold/event_cursor.cpp tfold/graph_codec.cpp tfold/histogram_codec.cpp tfold/names.cpp tfold/numbers.cpp
    tfold/packet.cpp tfold/part.cpp tfold/reader.cpp tfold/rhythm_codec.cpp tfold/run_codec.cpp tfold/sections.cpp
    tfold/series.cpp tfold/series_reader.cpp tfold/series_writer.cpp tfold/statistics_codec.cpp tfold/writer.cpp
  USES model compression
  LIBRARIES PkgConfig::OTF2 PkgConfig::ZSTD PkgConfig::XXHASH PkgConfig::PUGIXML fmt::fmt-header-only
    nlohmann_json::nlohmann_json)
