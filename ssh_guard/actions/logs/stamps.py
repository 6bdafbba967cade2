"""The time in a line of a log."""

import re
from datetime import UTC, datetime, tzinfo

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
DAY = 86400
_MONTH = f"(?:{'|'.join(MONTHS)})"
_DATES = (
    r"\d{4}[-/]\d\d[-/]\d\d[T ]",  # ISO 8601, nginx's errors, PostgreSQL, Go, Java
    rf"\d\d?[-/ ]{_MONTH}[-/ ]\d{{4}}[: ]",  # Access logs, Tomcat, PHP, Redis
    rf"{_MONTH} [ \d]?\d(?:, \d{{4}})? ",  # syslog, Apache's errors, java.util.logging
    r"[IWEF]\d{4} ",  # klog
)
_DATE = "|".join(_DATES)
STAMP = rf"(?:{_DATE}) ?\d\d?:\d\d:\d\d".encode()
_PARTS = re.compile(
    rf"(?P<minute>(?:{_DATE}) ?\d\d?:\d\d):(?P<second>\d\d(?:[.,]\d+)?)"
    r"(?P<after>Z| ?[+-]\d\d(?::?\d\d)?(?!\w)| UTC| GMT| [AP]M| \d{4}(?=\]))?".encode()
)
_EPOCH = re.compile(rb"(1\d{9})(\.\d+|\d{3}|\d{6}|\d{9})?(?!\d)")
_FIELD = re.compile(rb'"(?:@?timestamp|[tT]ime|ts|@?t|\$date|asctime|datetime|date|time_\w+|timeMillis)" ?: ?"?')
_REACH = 200
_MOST_REMEMBERED = 4096


class Clock:
    """`zone` is for times that name none. `written` is when the log was last written, for times with no year."""

    def __init__(self, zone: tzinfo, written: float) -> None:
        self.zone = zone
        self.written = written
        self._minutes: dict[tuple[bytes, bytes], float | None] = {}

    def time_of(self, line: bytes) -> float | None:
        if found := _PARTS.match(line):
            return self._read(found)
        field = _FIELD.search(line) if line.startswith(b"{") else None
        start = field.end() if field else 0
        epoch = _EPOCH.match(line, start + line.startswith(b"["))
        if not epoch and (found := _PARTS.search(line, start, start + _REACH)):
            return self._read(found)
        if not epoch and (lead := re.search(rb"\b(?:audit\(|time=|ts=)", line[:_REACH])):
            epoch = _EPOCH.match(line, lead.end())
        return float(epoch[1] + b"." + (epoch[2] or b"").lstrip(b".")) if epoch else None

    def _read(self, found: re.Match[bytes]) -> float | None:
        minute, second, after = found.groups(b"")
        if (minute, after) not in self._minutes:
            if len(self._minutes) > _MOST_REMEMBERED:
                self._minutes.clear()
            self._minutes[minute, after] = self._start_of(minute.decode(), after.decode().strip())
        start = self._minutes[minute, after]
        return None if start is None else start + float(second.replace(b",", b"."))

    def _start_of(self, text: str, after: str) -> float | None:
        *date, hour, minute = (int(number) for number in re.findall(r"\d+", text))
        year: int | None = int(after) if after.isdigit() else None
        if name := re.search(_MONTH, text):
            month, day, year = MONTHS.index(name[0]) + 1, date[0], date[1] if date[1:] else year
        elif len(date) == 1:
            month, day = divmod(date[0], 100)
        else:
            year, month, day = date
        if after in ("AM", "PM"):
            hour = hour % 12 + 12 * (after == "PM")
        latest = datetime.fromtimestamp(self.written + DAY, UTC).year
        for guess in [year] if year else range(latest, latest - 5, -1):
            try:
                start = datetime(guess, month, day, hour, minute, tzinfo=zone_named(after) or self.zone).timestamp()
            except ValueError:
                continue
            if year or start <= self.written + DAY:
                return start if DAY < start < 1e11 else None
        return None


def zone_named(text: str) -> tzinfo | None:
    if text in ("Z", "UTC", "GMT"):
        return UTC
    try:
        return datetime.strptime(text.ljust(5, "0"), "%z").tzinfo
    except ValueError:
        return None


def offsets_in(lines: list[bytes]) -> set[str]:
    stamps = (_PARTS.search(line, 0, _REACH) for line in lines)
    endings = {found["after"].decode().strip() for found in stamps if found and found["after"]}
    return {ending for ending in endings if ending[0] in "+-" and zone_named(ending)}
