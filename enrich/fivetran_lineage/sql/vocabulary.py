"""What we know of functions and keywords, by lower-case name.

A function that sqlglot models is listed under its class's name, any other under its SQL name.
"""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


HASHES = _words("""
    md5 md5digest md5numberlower64 md5numberupper64 md5_binary md5_hex md5_number md5_number_lower
    md5_number_upper md5_number_lower64 md5_number_upper64 sha sha1 sha1digest sha1_binary sha1_hex
    sha2 sha2digest sha2_binary sha2_hex sha224 sha256 sha384 sha512 func_sha1 standardhash hash
    hashagg hash_agg hashtext hashtextextended hashbytes farmfingerprint farm_fingerprint
    farmfingerprint64 cityhash64 xxhash64 murmur3_32_hash fnv_hash crc32 crc32c checksum digest
    hmac crypt minhash
""")

COUNTS = _words("""
    count countif count_if count_big approxdistinct approx_count_distinct hll regrcount regr_count
    approximate_count_distinct
""")

#: Over a condition, as in `sum(case when … then 1 end)`, these are counts by another name.
TALLIES = _words("sum avg try_sum try_avg")

NULL_TESTS = _words("isnull isnotnull is_null_value")

#: Functions that take a part out of their first argument, by a key or a path.
EXTRACTORS = _words("""
    jsonextract jsonextractscalar jsonextractarray jsonbextract jsonbextractscalar jsonvalue
    jsonvaluearray getextract getignorecase xmlget json_value json_query json_extract
    json_extract_string json_extract_scalar json_extract_path json_extract_path_text
    jsonb_extract_path jsonb_extract_path_text jsonb_path_query_first jsonb_path_query_array
    json_extract_string_array json_query_array get_json_object get get_path get_ignore_case
    variant_get try_variant_get map_extract map_extract_value element_at try_element_at
""")

#: Aggregates that some dialect or version of sqlglot does not know as such.
AGGREGATES = COUNTS | _words("""
    any_value approx_percentile approx_quantile arbitrary arg_max arg_max_null arg_min arg_min_null
    argmax argmin array_agg avg bit_and bit_or bit_xor bitstring_agg bool_and bool_or booland_agg
    boolor_agg collect_list collect_set entropy every favg first fsum geomean geometric_mean
    group_concat hash_agg histogram histogram_exact json_agg json_group_array json_group_object
    json_group_structure json_object_agg jsonarrayagg jsonb_agg jsonb_object_agg jsonbobjectagg
    jsonobjectagg kahan_sum kurtosis_pop last list listagg mad max max_by mean median min min_by
    mode percentile percentile_approx product quantile_cont quantile_disc range_agg
    reservoir_quantile sem some st_collect st_union_agg std string_agg sum sumkahan try_avg try_sum
    wavg weighted_avg xmlagg
""")

#: BigQuery's families of functions, in which those called init... and merge... aggregate.
SKETCHES = _words("hll_count kll_quantiles")

#: Window functions that fetch one row's value and so do not aggregate.
NAVIGATION = _words("lag lead firstvalue lastvalue nthvalue first_value last_value nth_value")

#: Aggregates whose WITHIN GROUP gives the values themselves and not only their order.
ORDERED_SET = _words("percentilecont percentiledisc percentile_cont percentile_disc mode")

#: Functions that yield a row per element, with the names of the columns that they yield.
SET_RETURNING: dict[str, tuple[str, ...]] = {
    "explode": ("col",),
    "explodeouter": ("col",),
    "_explodeouter": ("col",),
    "explode_outer": ("col",),
    "posexplode": ("pos", "col"),
    "posexplodeouter": ("pos", "col"),
    "posexplode_outer": ("pos", "col"),
    "variant_explode": ("pos", "key", "value"),
    "variant_explode_outer": ("pos", "key", "value"),
    "inline": (),
    "inline_outer": (),
    "stack": (),
    "json_tuple": (),
    "unnest": ("unnest",),
    "flatten": ("seq", "key", "path", "index", "value", "this"),
    "splittotable": ("seq", "index", "value"),
    "split_to_table": ("seq", "index", "value"),
    "strtoksplittotable": ("seq", "index", "value"),
    "strtok_split_to_table": ("seq", "index", "value"),
    "explodinggenerateseries": ("generate_series",),
    "generate_subscripts": ("generate_subscripts",),
    "regexp_matches": ("regexp_matches",),
    "regexp_split_to_table": ("regexp_split_to_table",),
    "string_to_table": ("string_to_table",),
    "json_object_keys": ("json_object_keys",),
    "jsonb_object_keys": ("jsonb_object_keys",),
    "jsonb_path_query": ("jsonb_path_query",),
    **{
        f"{json}_{name}{text}": columns
        for json in ("json", "jsonb")
        for name, columns in (("each", ("key", "value")), ("array_elements", ("value",)))
        for text in ("", "_text")
    },
    **{
        f"{json}_{verb}_record{plural}": ()
        for json in ("json", "jsonb")
        for verb in ("to", "populate")
        for plural in ("", "set")
    },
}

#: Functions whose `x -> y` argument is a lambda, where elsewhere it could be a JSON path.
TAKE_LAMBDAS = _words("""
    transform arrayfilter reduce apply filter columns list_transform list_apply list_filter
    list_reduce array_transform array_apply array_filter array_reduce
""")
FILTER_BY_LAMBDA = _words("arrayfilter filter list_filter array_filter map_filter")

#: Functions that sqlglot rewrites as IF, though their arguments are no conditions.
REWRITTEN_AS_IF = _words("div0 div0null zeroifnull nullifzero")

#: Functions without brackets, unless a column is known to have the name.
BARE_FUNCTIONS = _words("""
    current_catalog current_database current_date current_datetime current_role current_schema
    current_time current_timestamp current_user localtime localtimestamp
    session_user sysdate system_user systimestamp
""")

DATE_PARTS = _words("""
    millennium century decade year years y yy yyy yyyy yr yrs isoyear yearofweek yearofweekiso
    quarter quarters q qtr qtrs month months mm mon mons week weeks w wk weekofyear woy wy isoweek
    weekiso week_iso day days d dd date dayofmonth dayofweek weekday dow dw dayofweekiso isodow
    dayofyear yearday doy dy hour hours h hh hr hrs minute minutes m mi min mins second seconds s
    sec secs millisecond milliseconds ms msec microsecond microseconds us usec nanosecond
    nanoseconds ns nsec epoch epoch_second epoch_millisecond epoch_microsecond epoch_nanosecond
    timezone timezone_hour timezone_minute
""")

#: Where a date part stands among the arguments of functions that sqlglot may not model.
DATE_PART_POSITION = {
    **dict.fromkeys(_words("dateadd datediff datepart datename date_part pgdate_part"), 0),
    **dict.fromkeys(_words("timeadd timediff timestampadd timestampdiff"), 0),
    **dict.fromkeys(_words("trunc last_day"), 1),
}
