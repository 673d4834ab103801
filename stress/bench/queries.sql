-- A few seconds of work for sqlite3.
create table t(id integer primary key, name text, amount real);
with recursive n(i) as (select 1 union all select i + 1 from n limit 900000)
insert into t select i, hex(i * 2654435761 % 1000003), i % 977 / 7.0 from n;
create index by_name on t(name);
select count(*), sum(a.amount) from t a join t b on a.name = b.name where b.id % 3 = 0;
select substr(name, 1, 6), avg(amount) from t group by 1 order by 2 desc limit 1;
