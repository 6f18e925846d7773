<?xml version="1.0"?>
<ASAP_Annotations format_version="1">
	<Annotations>
		<Annotation Name="Tile 1" Type="Polygon" PartOfGroup="3+" Color="#d55e00">
			<Coordinates>
				<Coordinate Order="0" X="888.0" Y="88.0" />
				<Coordinate Order="1" X="1912.0" Y="88.0" />
				<Coordinate Order="2" X="1912.0" Y="1112.0" />
				<Coordinate Order="3" X="888.0" Y="1112.0" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Tile 1, glimpse 1" Type="Polygon" PartOfGroup="Glimpse 1" Color="#0000ff">
			<Coordinates>
				<Coordinate Order="0" X="1576.0" Y="1048.0" />
				<Coordinate Order="1" X="1640.0" Y="1048.0" />
				<Coordinate Order="2" X="1640.0" Y="1112.0" />
				<Coordinate Order="3" X="1576.0" Y="1112.0" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Tile 1, glimpse 2" Type="Polygon" PartOfGroup="Glimpse 2" Color="#00ffff">
			<Coordinates>
				<Coordinate Order="0" X="1672.0" Y="1048.0" />
				<Coordinate Order="1" X="1736.0" Y="1048.0" />
				<Coordinate Order="2" X="1736.0" Y="1112.0" />
				<Coordinate Order="3" X="1672.0" Y="1112.0" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Tile 1, glimpse 3" Type="Polygon" PartOfGroup="Glimpse 3" Color="#ffff00">
			<Coordinates>
				<Coordinate Order="0" X="1384.0" Y="1032.0" />
				<Coordinate Order="1" X="1448.0" Y="1032.0" />
				<Coordinate Order="2" X="1448.0" Y="1096.0" />
				<Coordinate Order="3" X="1384.0" Y="1096.0" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Tile 1, glimpse 4" Type="Polygon" PartOfGroup="Glimpse 4" Color="#ff00ff">
			<Coordinates>
				<Coordinate Order="0" X="1480.0" Y="1048.0" />
				<Coordinate Order="1" X="1544.0" Y="1048.0" />
				<Coordinate Order="2" X="1544.0" Y="1112.0" />
				<Coordinate Order="3" X="1480.0" Y="1112.0" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Tile 1, glimpse 5" Type="Polygon" PartOfGroup="Glimpse 5" Color="#00c000">
			<Coordinates>
				<Coordinate Order="0" X="1848.0" Y="168.0" />
				<Coordinate Order="1" X="1912.0" Y="168.0" />
				<Coordinate Order="2" X="1912.0" Y="232.0" />
				<Coordinate Order="3" X="1848.0" Y="232.0" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Tile 1, glimpse 6" Type="Polygon" PartOfGroup="Glimpse 6" Color="#ff0000">
			<Coordinates>
				<Coordinate Order="0" X="1848.0" Y="296.0" />
				<Coordinate Order="1" X="1912.0" Y="296.0" />
				<Coordinate Order="2" X="1912.0" Y="360.0" />
				<Coordinate Order="3" X="1848.0" Y="360.0" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Tile 2" Type="Polygon" PartOfGroup="0" Color="#0072b2">
			<Coordinates>
				<Coordinate Order="0" X="20.0" Y="1024.0" />
				<Coordinate Order="1" X="1024.0" Y="1024.0" />
				<Coordinate Order="2" X="1024.0" Y="30.5" />
				<Coordinate Order="3" X="20.0" Y="30.5" />
				<Coordinate Order="4" X="20.0" Y="1024.0" />
				<Coordinate Order="5" X="401.0" Y="500.0" />
				<Coordinate Order="6" X="429.9964286625318" Y="429.9964286625318" />
				<Coordinate Order="7" X="500.0" Y="401.0" />
				<Coordinate Order="8" X="570.0035713374682" Y="429.9964286625318" />
				<Coordinate Order="9" X="599.0" Y="500.0" />
				<Coordinate Order="10" X="570.0035713374682" Y="570.0035713374682" />
				<Coordinate Order="11" X="500.0" Y="599.0" />
				<Coordinate Order="12" X="429.9964286625318" Y="570.0035713374682" />
				<Coordinate Order="13" X="401.0" Y="500.0" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Tile 2, glimpse 1" Type="Polygon" PartOfGroup="Glimpse 1" Color="#0000ff">
			<Coordinates>
				<Coordinate Order="0" X="528.0" Y="960.0" />
				<Coordinate Order="1" X="592.0" Y="960.0" />
				<Coordinate Order="2" X="592.0" Y="1024.0" />
				<Coordinate Order="3" X="528.0" Y="1024.0" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Tile 2, glimpse 2" Type="Polygon" PartOfGroup="Glimpse 2" Color="#00ffff">
			<Coordinates>
				<Coordinate Order="0" X="816.0" Y="784.0" />
				<Coordinate Order="1" X="880.0" Y="784.0" />
				<Coordinate Order="2" X="880.0" Y="848.0" />
				<Coordinate Order="3" X="816.0" Y="848.0" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Tile 2, glimpse 3" Type="Polygon" PartOfGroup="Glimpse 3" Color="#ffff00">
			<Coordinates>
				<Coordinate Order="0" X="592.0" Y="48.0" />
				<Coordinate Order="1" X="656.0" Y="48.0" />
				<Coordinate Order="2" X="656.0" Y="112.0" />
				<Coordinate Order="3" X="592.0" Y="112.0" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Tile 2, glimpse 4" Type="Polygon" PartOfGroup="Glimpse 4" Color="#ff00ff">
			<Coordinates>
				<Coordinate Order="0" X="336.0" Y="912.0" />
				<Coordinate Order="1" X="400.0" Y="912.0" />
				<Coordinate Order="2" X="400.0" Y="976.0" />
				<Coordinate Order="3" X="336.0" Y="976.0" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Tile 2, glimpse 5" Type="Polygon" PartOfGroup="Glimpse 5" Color="#00c000">
			<Coordinates>
				<Coordinate Order="0" X="496.0" Y="624.0" />
				<Coordinate Order="1" X="560.0" Y="624.0" />
				<Coordinate Order="2" X="560.0" Y="688.0" />
				<Coordinate Order="3" X="496.0" Y="688.0" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Tile 2, glimpse 6" Type="Polygon" PartOfGroup="Glimpse 6" Color="#ff0000">
			<Coordinates>
				<Coordinate Order="0" X="240.0" Y="112.0" />
				<Coordinate Order="1" X="304.0" Y="112.0" />
				<Coordinate Order="2" X="304.0" Y="176.0" />
				<Coordinate Order="3" X="240.0" Y="176.0" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Tile 3" Type="Polygon" PartOfGroup="Excluded" Color="#000000">
			<Coordinates>
				<Coordinate Order="0" X="2048.0" Y="30.5" />
				<Coordinate Order="1" X="1024.0" Y="30.5" />
				<Coordinate Order="2" X="1024.0" Y="1024.0" />
				<Coordinate Order="3" X="2048.0" Y="1024.0" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Tile 3, glimpse 1" Type="Polygon" PartOfGroup="Glimpse 1" Color="#0000ff">
			<Coordinates>
				<Coordinate Order="0" X="1776.0" Y="144.0" />
				<Coordinate Order="1" X="1840.0" Y="144.0" />
				<Coordinate Order="2" X="1840.0" Y="208.0" />
				<Coordinate Order="3" X="1776.0" Y="208.0" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Tile 3, glimpse 2" Type="Polygon" PartOfGroup="Glimpse 2" Color="#00ffff">
			<Coordinates>
				<Coordinate Order="0" X="1904.0" Y="304.0" />
				<Coordinate Order="1" X="1968.0" Y="304.0" />
				<Coordinate Order="2" X="1968.0" Y="368.0" />
				<Coordinate Order="3" X="1904.0" Y="368.0" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Tile 3, glimpse 3" Type="Polygon" PartOfGroup="Glimpse 3" Color="#ffff00">
			<Coordinates>
				<Coordinate Order="0" X="1904.0" Y="624.0" />
				<Coordinate Order="1" X="1968.0" Y="624.0" />
				<Coordinate Order="2" X="1968.0" Y="688.0" />
				<Coordinate Order="3" X="1904.0" Y="688.0" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Tile 3, glimpse 4" Type="Polygon" PartOfGroup="Glimpse 4" Color="#ff00ff">
			<Coordinates>
				<Coordinate Order="0" X="1552.0" Y="592.0" />
				<Coordinate Order="1" X="1616.0" Y="592.0" />
				<Coordinate Order="2" X="1616.0" Y="656.0" />
				<Coordinate Order="3" X="1552.0" Y="656.0" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Tile 3, glimpse 5" Type="Polygon" PartOfGroup="Glimpse 5" Color="#00c000">
			<Coordinates>
				<Coordinate Order="0" X="1520.0" Y="144.0" />
				<Coordinate Order="1" X="1584.0" Y="144.0" />
				<Coordinate Order="2" X="1584.0" Y="208.0" />
				<Coordinate Order="3" X="1520.0" Y="208.0" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Tile 3, glimpse 6" Type="Polygon" PartOfGroup="Glimpse 6" Color="#ff0000">
			<Coordinates>
				<Coordinate Order="0" X="1488.0" Y="48.0" />
				<Coordinate Order="1" X="1552.0" Y="48.0" />
				<Coordinate Order="2" X="1552.0" Y="112.0" />
				<Coordinate Order="3" X="1488.0" Y="112.0" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Tile 4" Type="Polygon" PartOfGroup="0" Color="#0072b2">
			<Coordinates>
				<Coordinate Order="0" X="20.0" Y="2048.0" />
				<Coordinate Order="1" X="1024.0" Y="2048.0" />
				<Coordinate Order="2" X="1024.0" Y="1024.0" />
				<Coordinate Order="3" X="20.0" Y="1024.0" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Tile 4, glimpse 1" Type="Polygon" PartOfGroup="Glimpse 1" Color="#0000ff">
			<Coordinates>
				<Coordinate Order="0" X="816.0" Y="1808.0" />
				<Coordinate Order="1" X="880.0" Y="1808.0" />
				<Coordinate Order="2" X="880.0" Y="1872.0" />
				<Coordinate Order="3" X="816.0" Y="1872.0" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Tile 4, glimpse 2" Type="Polygon" PartOfGroup="Glimpse 2" Color="#00ffff">
			<Coordinates>
				<Coordinate Order="0" X="592.0" Y="1072.0" />
				<Coordinate Order="1" X="656.0" Y="1072.0" />
				<Coordinate Order="2" X="656.0" Y="1136.0" />
				<Coordinate Order="3" X="592.0" Y="1136.0" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Tile 4, glimpse 3" Type="Polygon" PartOfGroup="Glimpse 3" Color="#ffff00">
			<Coordinates>
				<Coordinate Order="0" X="336.0" Y="1936.0" />
				<Coordinate Order="1" X="400.0" Y="1936.0" />
				<Coordinate Order="2" X="400.0" Y="2000.0" />
				<Coordinate Order="3" X="336.0" Y="2000.0" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Tile 4, glimpse 4" Type="Polygon" PartOfGroup="Glimpse 4" Color="#ff00ff">
			<Coordinates>
				<Coordinate Order="0" X="240.0" Y="1136.0" />
				<Coordinate Order="1" X="304.0" Y="1136.0" />
				<Coordinate Order="2" X="304.0" Y="1200.0" />
				<Coordinate Order="3" X="240.0" Y="1200.0" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Tile 4, glimpse 5" Type="Polygon" PartOfGroup="Glimpse 5" Color="#00c000">
			<Coordinates>
				<Coordinate Order="0" X="528.0" Y="1168.0" />
				<Coordinate Order="1" X="592.0" Y="1168.0" />
				<Coordinate Order="2" X="592.0" Y="1232.0" />
				<Coordinate Order="3" X="528.0" Y="1232.0" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Tile 5" Type="Polygon" PartOfGroup="2+" Color="#e69f00">
			<Coordinates>
				<Coordinate Order="0" X="1900.0" Y="2048.0" />
				<Coordinate Order="1" X="1900.0" Y="1900.0" />
				<Coordinate Order="2" X="2048.0" Y="1900.0" />
				<Coordinate Order="3" X="2048.0" Y="1024.0" />
				<Coordinate Order="4" X="1024.0" Y="1024.0" />
				<Coordinate Order="5" X="1024.0" Y="2048.0" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Tile 5, glimpse 1" Type="Polygon" PartOfGroup="Glimpse 1" Color="#0000ff">
			<Coordinates>
				<Coordinate Order="0" X="1584.0" Y="1024.0" />
				<Coordinate Order="1" X="1648.0" Y="1024.0" />
				<Coordinate Order="2" X="1648.0" Y="1088.0" />
				<Coordinate Order="3" X="1584.0" Y="1088.0" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Tile 5, glimpse 2" Type="Polygon" PartOfGroup="Glimpse 2" Color="#00ffff">
			<Coordinates>
				<Coordinate Order="0" X="1104.0" Y="1392.0" />
				<Coordinate Order="1" X="1168.0" Y="1392.0" />
				<Coordinate Order="2" X="1168.0" Y="1456.0" />
				<Coordinate Order="3" X="1104.0" Y="1456.0" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Tile 5, glimpse 3" Type="Polygon" PartOfGroup="Glimpse 3" Color="#ffff00">
			<Coordinates>
				<Coordinate Order="0" X="1680.0" Y="1904.0" />
				<Coordinate Order="1" X="1744.0" Y="1904.0" />
				<Coordinate Order="2" X="1744.0" Y="1968.0" />
				<Coordinate Order="3" X="1680.0" Y="1968.0" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Tile 5, glimpse 4" Type="Polygon" PartOfGroup="Glimpse 4" Color="#ff00ff">
			<Coordinates>
				<Coordinate Order="0" X="1648.0" Y="1616.0" />
				<Coordinate Order="1" X="1712.0" Y="1616.0" />
				<Coordinate Order="2" X="1712.0" Y="1680.0" />
				<Coordinate Order="3" X="1648.0" Y="1680.0" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Tile 5, glimpse 5" Type="Polygon" PartOfGroup="Glimpse 5" Color="#00c000">
			<Coordinates>
				<Coordinate Order="0" X="1456.0" Y="1776.0" />
				<Coordinate Order="1" X="1520.0" Y="1776.0" />
				<Coordinate Order="2" X="1520.0" Y="1840.0" />
				<Coordinate Order="3" X="1456.0" Y="1840.0" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Tile 5, glimpse 6" Type="Polygon" PartOfGroup="Glimpse 6" Color="#ff0000">
			<Coordinates>
				<Coordinate Order="0" X="1104.0" Y="1584.0" />
				<Coordinate Order="1" X="1168.0" Y="1584.0" />
				<Coordinate Order="2" X="1168.0" Y="1648.0" />
				<Coordinate Order="3" X="1104.0" Y="1648.0" />
			</Coordinates>
		</Annotation>
		<Annotation Name="Tumor" Type="Polygon" PartOfGroup="Region*" Color="#3fa9f5">
			<Coordinates>
				<Coordinate Order="0" X="20.0" Y="30.5" />
				<Coordinate Order="1" X="20.0" Y="2048.0" />
				<Coordinate Order="2" X="2048.0" Y="2048.0" />
				<Coordinate Order="3" X="2048.0" Y="30.5" />
				<Coordinate Order="4" X="20.0" Y="30.5" />
				<Coordinate Order="5" X="570.0035713374682" Y="570.0035713374682" />
				<Coordinate Order="6" X="500.0" Y="599.0" />
				<Coordinate Order="7" X="429.9964286625318" Y="570.0035713374682" />
				<Coordinate Order="8" X="401.0" Y="500.0" />
				<Coordinate Order="9" X="429.9964286625318" Y="429.9964286625318" />
				<Coordinate Order="10" X="500.0" Y="401.0" />
				<Coordinate Order="11" X="570.0035713374682" Y="429.9964286625318" />
				<Coordinate Order="12" X="599.0" Y="500.0" />
				<Coordinate Order="13" X="570.0035713374682" Y="570.0035713374682" />
			</Coordinates>
		</Annotation>
		<Annotation Name="DCIS" Type="Polygon" PartOfGroup="Ignore*" Color="#cc2fa7">
			<Coordinates>
				<Coordinate Order="0" X="2048.0" Y="1900.0" />
				<Coordinate Order="1" X="2048.0" Y="2048.0" />
				<Coordinate Order="2" X="1900.0" Y="2048.0" />
				<Coordinate Order="3" X="1900.0" Y="1900.0" />
			</Coordinates>
		</Annotation>
	</Annotations>
	<AnnotationGroups>
		<Group Name="WhereSee tiles" PartOfGroup="None" Color="#808080">
			<Attributes />
		</Group>
		<Group Name="WhereSee glimpses" PartOfGroup="None" Color="#808080">
			<Attributes />
		</Group>
		<Group Name="3+" PartOfGroup="WhereSee tiles" Color="#d55e00">
			<Attributes />
		</Group>
		<Group Name="Glimpse 1" PartOfGroup="WhereSee glimpses" Color="#0000ff">
			<Attributes />
		</Group>
		<Group Name="Glimpse 2" PartOfGroup="WhereSee glimpses" Color="#00ffff">
			<Attributes />
		</Group>
		<Group Name="Glimpse 3" PartOfGroup="WhereSee glimpses" Color="#ffff00">
			<Attributes />
		</Group>
		<Group Name="Glimpse 4" PartOfGroup="WhereSee glimpses" Color="#ff00ff">
			<Attributes />
		</Group>
		<Group Name="Glimpse 5" PartOfGroup="WhereSee glimpses" Color="#00c000">
			<Attributes />
		</Group>
		<Group Name="Glimpse 6" PartOfGroup="WhereSee glimpses" Color="#ff0000">
			<Attributes />
		</Group>
		<Group Name="0" PartOfGroup="WhereSee tiles" Color="#0072b2">
			<Attributes />
		</Group>
		<Group Name="Excluded" PartOfGroup="WhereSee tiles" Color="#000000">
			<Attributes />
		</Group>
		<Group Name="2+" PartOfGroup="WhereSee tiles" Color="#e69f00">
			<Attributes />
		</Group>
		<Group Name="Region*" PartOfGroup="None" Color="#3fa9f5">
			<Attributes />
		</Group>
		<Group Name="Ignore*" PartOfGroup="None" Color="#cc2fa7">
			<Attributes />
		</Group>
	</AnnotationGroups>
</ASAP_Annotations>
