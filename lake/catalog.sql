-- The tables of DuckLake 1.0. Its extension inserts by position, so the order of columns matters.
CREATE TABLE ducklake_metadata (key {text} NOT NULL, value {text} NOT NULL, scope {text}, scope_id {int});
CREATE TABLE ducklake_snapshot (snapshot_id {int} PRIMARY KEY, snapshot_time {time}, schema_version {int},
    next_catalog_id {int}, next_file_id {int});
CREATE TABLE ducklake_snapshot_changes (snapshot_id {int} PRIMARY KEY, changes_made {text}, author {text},
    commit_message {text}, commit_extra_info {text});
CREATE TABLE ducklake_schema (schema_id {int} PRIMARY KEY, schema_uuid {uuid}, begin_snapshot {int}, end_snapshot {int},
    schema_name {text}, path {text}, path_is_relative {bool});
CREATE TABLE ducklake_schema_versions (begin_snapshot {int}, schema_version {int}, table_id {int});
CREATE TABLE ducklake_table (table_id {int}, table_uuid {uuid}, begin_snapshot {int}, end_snapshot {int},
    schema_id {int}, table_name {text}, path {text}, path_is_relative {bool});
CREATE TABLE ducklake_column (column_id {int}, begin_snapshot {int}, end_snapshot {int}, table_id {int},
    column_order {int}, column_name {text}, column_type {text}, initial_default {text}, default_value {text},
    nulls_allowed {bool}, parent_column {int}, default_value_type {text}, default_value_dialect {text});
CREATE TABLE ducklake_view (view_id {int}, view_uuid {uuid}, begin_snapshot {int}, end_snapshot {int}, schema_id {int},
    view_name {text}, dialect {text}, sql {text}, column_aliases {text});
CREATE TABLE ducklake_tag (object_id {int}, begin_snapshot {int}, end_snapshot {int}, key {text}, value {text});
CREATE TABLE ducklake_column_tag (table_id {int}, column_id {int}, begin_snapshot {int}, end_snapshot {int}, key {text},
    value {text});
CREATE TABLE ducklake_data_file (data_file_id {int} PRIMARY KEY, table_id {int}, begin_snapshot {int},
    end_snapshot {int}, file_order {int}, path {text}, path_is_relative {bool}, file_format {text}, record_count {int},
    file_size_bytes {int}, footer_size {int}, row_id_start {int}, partition_id {int}, encryption_key {text},
    mapping_id {int}, partial_max {int});
CREATE TABLE ducklake_delete_file (delete_file_id {int} PRIMARY KEY, table_id {int}, begin_snapshot {int},
    end_snapshot {int}, data_file_id {int}, path {text}, path_is_relative {bool}, format {text}, delete_count {int},
    file_size_bytes {int}, footer_size {int}, encryption_key {text}, partial_max {int});
CREATE TABLE ducklake_file_column_stats (data_file_id {int}, table_id {int}, column_id {int}, column_size_bytes {int},
    value_count {int}, null_count {int}, min_value {text}, max_value {text}, contains_nan {bool}, extra_stats {text});
CREATE TABLE ducklake_table_stats (table_id {int}, record_count {int}, next_row_id {int}, file_size_bytes {int});
CREATE TABLE ducklake_table_column_stats (table_id {int}, column_id {int}, contains_null {bool}, contains_nan {bool},
    min_value {text}, max_value {text}, extra_stats {text});
CREATE TABLE ducklake_files_scheduled_for_deletion (data_file_id {int}, path {text}, path_is_relative {bool},
    schedule_start {time});
CREATE TABLE ducklake_file_variant_stats (data_file_id {int}, table_id {int}, column_id {int}, variant_path {text},
    shredded_type {text}, column_size_bytes {int}, value_count {int}, null_count {int}, min_value {text},
    max_value {text}, contains_nan {bool}, extra_stats {text});
CREATE TABLE ducklake_partition_info (partition_id {int}, table_id {int}, begin_snapshot {int}, end_snapshot {int});
CREATE TABLE ducklake_partition_column (partition_id {int}, table_id {int}, partition_key_index {int}, column_id {int},
    transform {text});
CREATE TABLE ducklake_file_partition_value (data_file_id {int}, table_id {int}, partition_key_index {int},
    partition_value {text});
CREATE TABLE ducklake_inlined_data_tables (table_id {int}, table_name {text}, schema_version {int});
CREATE TABLE ducklake_column_mapping (mapping_id {int}, table_id {int}, type {text});
CREATE TABLE ducklake_name_mapping (mapping_id {int}, column_id {int}, source_name {text}, target_field_id {int},
    parent_column {int}, is_partition {bool});
CREATE TABLE ducklake_macro (schema_id {int}, macro_id {int}, macro_name {text}, begin_snapshot {int},
    end_snapshot {int});
CREATE TABLE ducklake_macro_impl (macro_id {int}, impl_id {int}, dialect {text}, sql {text}, type {text});
CREATE TABLE ducklake_macro_parameters (macro_id {int}, impl_id {int}, column_id {int}, parameter_name {text},
    parameter_type {text}, default_value {text}, default_value_type {text});
CREATE TABLE ducklake_sort_info (sort_id {int}, table_id {int}, begin_snapshot {int}, end_snapshot {int});
CREATE TABLE ducklake_sort_expression (sort_id {int}, table_id {int}, sort_key_index {int}, expression {text},
    dialect {text}, sort_direction {text}, null_order {text});

-- What Landfall adds. changed_at is the last snapshot to change the table.
CREATE TABLE landfall_lake_table (table_id {int} PRIMARY KEY, traced {bool}, changed_at {int});
CREATE TABLE landfall_lake_file (file_id {int} PRIMARY KEY, checksum {int}, spans {bytes});

-- With these, the cost of a commit does not grow with other tables or with history.
CREATE INDEX landfall_snapshot_by_time ON ducklake_snapshot (snapshot_time);
CREATE INDEX landfall_table_by_id ON ducklake_table (table_id);
CREATE INDEX landfall_column_by_table ON ducklake_column (table_id);
CREATE INDEX landfall_data_file_by_end ON ducklake_data_file (end_snapshot, table_id);
CREATE INDEX landfall_delete_file_by_end ON ducklake_delete_file (end_snapshot, data_file_id);
CREATE INDEX landfall_file_stats_by_file ON ducklake_file_column_stats (table_id, data_file_id);
CREATE INDEX landfall_column_stats_by_table ON ducklake_table_column_stats (table_id)
