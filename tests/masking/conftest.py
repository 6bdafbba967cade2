from tests.support.databases import mariadb as mariadb
from tests.support.databases import postgres as postgres
