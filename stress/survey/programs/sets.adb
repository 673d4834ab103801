with Ada.Containers.Indefinite_Ordered_Sets;
with Ada.Text_IO;

procedure Sets is
   package Words is new Ada.Containers.Indefinite_Ordered_Sets (String);
   Seen : Words.Set;
begin
   for I in 1 .. 2_500_000 loop
      Seen.Include (Integer'Image (I mod 100_003 * 7919));
   end loop;
   Ada.Text_IO.Put_Line (Seen.Length'Image);
end Sets;
