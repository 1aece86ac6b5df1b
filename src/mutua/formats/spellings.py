"""The ways in which people write numbers, dates and times. Each function gives null where the text is not one."""

import polars as pl

GROUPED = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
"""A number whose one mark could be decimal or a thousands separator."""

_SIGN = r"[$€£¥₹%]"
_UNIT = rf"(?:{_SIGN}| [\p{{L}}°][\p{{L}}/°23]{{0,7}}|[kmc]?[gm]|°[CF])"
_CLOCK = r"(?P<h>\d{1,2})[:.](?P<m>[0-5]\d)(?:[:.](?P<s>[0-5]\d(?:\.\d+)?))? ?(?P<half>[AaPp][Mm])?"
_STAMP = rf"^(?P<day>.*?)(?:(?:T|,? ){_CLOCK} ?(?:Z|UTC|GMT|(?P<sign>[+-])(?P<oh>\d\d):?(?P<om>\d\d)?)?)?$"
# A date's shape, with its parts set apart by single spaces, and the formats that it may have.
_DATES = {
    r"^\d{4}[-/.]\d{1,2}[-/.]\d{1,2}$": ["%Y %m %d"],
    r"^\d{1,2}\.\d{1,2}\.\d{4}$": ["%d %m %Y"],
    r"^\d{1,2}[-/]\d{1,2}[-/]\d{4}$": ["%d %m %Y", "%m %d %Y"],
    r"^\d{1,2}/\d{1,2}/\d\d$": ["%d %m %y", "%m %d %y"],
    r"^\d\d\.\d\d\.\d\d$": ["%d %m %y"],
    r"^\d{1,2}\.?[- ][A-Za-z]{3,9}\.?,?[- ]\d{4}$": ["%d %b %Y"],
    r"^\d{1,2}[- ][A-Za-z]{3}[- ]\d\d$": ["%d %b %y"],
    r"^[A-Za-z]{3,9}\.? \d{1,2},? \d{4}$": ["%b %d %Y"],
}


def numbers(texts: pl.Series, decimal: str) -> pl.Series:
    """With thousands separators, accountants' negatives, and a currency or unit if it is the same throughout."""
    cells = texts.str.normalize("NFKC").str.replace("−", "-", literal=True)
    cells = cells.str.replace(r"^\((.+)\)$", "-$1").str.replace(r"^([^-]+)-$", "-$1")
    if cells.str.extract(rf"\d ?({_UNIT})$").str.strip_chars().drop_nulls().n_unique() == 1:
        cells = cells.str.replace(rf"(\d) ?{_UNIT}$", "$1")
    if cells.str.extract(rf"^[+-]?({_SIGN})").drop_nulls().n_unique() == 1:
        cells = cells.str.replace(rf"^([+-]?){_SIGN} ?", "$1")
    groups = f"[{',' if decimal == '.' else '.'} '’]"
    digits = rf"(?:\d*|[1-9]\d{{0,2}}(?:{groups}\d\d)*(?:{groups}\d{{3}})+)"
    fits = cells.str.contains(rf"(?i)^[+-]?(?:{digits}(?:[{decimal}]\d*)?(?:e[+-]?\d+)?|inf|infinity)$")
    values = cells.str.replace_all(groups, "").str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return values.set(~fits.fill_null(False), None)


def _microseconds() -> pl.Expr:
    """The time of day, from the groups of `_CLOCK`."""
    hours, half = pl.col("h").cast(pl.Int64, strict=False), pl.col("half").str.to_lowercase()
    hours = pl.when(half.is_null()).then(hours).otherwise(hours % 12 + 12 * (half == "pm"))
    seconds = (
        hours * 3600
        + pl.col("m").cast(pl.Int64, strict=False) * 60
        + pl.col("s").cast(pl.Float64, strict=False).fill_null(0)
    )
    return pl.when(hours <= 24).then((seconds * 1e6).round().cast(pl.Int64))


def times(texts: pl.Series) -> pl.Series:
    """Times of day such as 18:00 or 18.00.00, in microseconds."""
    return texts.str.extract_groups(f"^{_CLOCK}$").struct.unnest().select(_microseconds()).to_series()


def dates(texts: pl.Series, form: str) -> pl.Series:
    """Dates with or without a time and an offset, in microseconds since 1970, UTC."""
    day = pl.col("day").str.replace_all(r"[-/., ]+", " ").str.replace(r"([A-Za-z]{3})[A-Za-z]+", "$1")
    midnight = day.str.to_date(form, strict=False).cast(pl.Int64) * 86_400_000_000
    minutes = pl.col("oh").cast(pl.Int64, strict=False) * 60 + pl.col("om").cast(pl.Int64, strict=False).fill_null(0)
    offset = (pl.when(pl.col("sign") == "-").then(-minutes).otherwise(minutes) * 60_000_000).fill_null(0)
    clock = pl.when(pl.col("h").is_null()).then(0).otherwise(_microseconds())
    return texts.str.extract_groups(_STAMP).struct.unnest().select(midnight + clock - offset).to_series()


def date_formats(texts: pl.Series) -> list[str]:
    """The formats that read the most of a column, if that is nearly all: two, where day and month could swap."""
    days = texts.head(50).str.extract(_STAMP, 1)
    for shape, forms in _DATES.items():
        if 2 * days.str.contains(shape).sum() > len(days):
            distinct = texts.unique()
            failures = [dates(distinct, form).null_count() for form in forms]
            return [form for form, failed in zip(forms, failures) if failed == min(failures) <= 0.02 * len(distinct)]
    return []
