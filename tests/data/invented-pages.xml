<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11" xml:lang="en">
  <siteinfo>
    <sitename>Invented pages</sitename>
    <base>https://wiki.example.org/wiki/Main_Page</base>
  </siteinfo>
  <page>
    <title>Harwick Town F.C.</title>
    <ns>0</ns>
    <id>1</id>
    <revision>
      <id>101</id><timestamp>2016-02-03T10:41:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox football club
| clubname = Harwick Town
| image = Harwick crest.svg
| founded = {{Start date and age|df=yes|1902|3|6}}
| ground = [[Quay Road]]
| capacity = 18,341&lt;ref&gt;{{cite web |url=https://example.org/notice |title=Notice |access-date=1 May 2021}}&lt;/ref&gt;
| chrtitle = President
| chairman = [[Odile Marchand]]
| mgrtitle = Head coach
| manager = [[Ivo Renn]] &lt;!-- Do not change without a source --&gt;
| league = {{Norland football updater|Harwick}}
| pattern_la1 = _white
| leftarm1 = FFFFFF
}}
'''Harwick Town F.C.''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
    <revision>
      <timestamp>2018-09-20T10:42:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox football club
| clubname = Harwick Town
| image = Harwick crest.svg
| founded = {{Start date and age|df=yes|1902|3|6}}
| ground = [[Quay Road]]
| capacity = 18,341&lt;ref&gt;{{cite web |url=https://example.org/notice |title=Notice |access-date=1 May 2021}}&lt;/ref&gt;
| chrtitle = President
| chairman = [[Odile Marchand]]
| mgrtitle = Head coach
| manager = [[Tam Orr (footballer)|Tam Orr]] &lt;!-- Do not change without a source --&gt;
| league = {{Norland football updater|Harwick}}
| pattern_la1 = _white
| leftarm1 = FFFFFF
}}
'''Harwick Town F.C.''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
    <revision>
      <id>103</id><timestamp>2021-11-05T10:43:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox football club
| clubname = Harwick Town
| image = Harwick crest.svg
| founded = {{Start date and age|df=yes|1902|3|6}}
| ground = [[Quay Road]]
| capacity = 18,290&lt;ref&gt;{{cite web |url=https://example.org/notice |title=Notice |access-date=1 May 2021}}&lt;/ref&gt;
| chrtitle = President
| chairman = [[Odile Marchand]]
| mgrtitle = Head coach
| manager = {{nowrap|[[José Núñez (coach)|José Núñez]]}} (interim) &lt;!-- Do not change without a source --&gt;
| league = {{Norland football updater|Harwick}}
| pattern_la1 = _white
| leftarm1 = FFFFFF
}}
'''Harwick Town F.C.''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
  </page>
  <page>
    <title>Ashby Rovers</title>
    <ns>0</ns>
    <id>2</id>
    <revision>
      <id>104</id><timestamp>2019-01-08T10:44:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox football club
| ground = ''Mill Lane
| owner = Kestrel GMBH
| manager = [[Cy Odell]]
}}
'''Ashby Rovers''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
    <revision>
      <timestamp>2020-06-10T10:45:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox football club
| ground = ''Mill Lane
| owner = [[Kestrel GmbH]]
| manager = Joke Name
}}
'''Ashby Rovers''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
    <revision>
      <id>106</id><timestamp>2020-06-11T10:46:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox football club
| ground = ''Mill Lane
| owner = [[Kestrel GmbH]]
| manager = [[Cy Odell]]
}}
'''Ashby Rovers''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
    <revision>
      <id>107</id><timestamp>2023-04-18T10:47:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox football club
| ground = ''Mill Lane
| owner = [[Orrin Capital]]
| manager = [[Cy Odell]]
}}
'''Ashby Rovers''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
  </page>
  <page>
    <title>Kestrel Motors</title>
    <ns>0</ns>
    <id>3</id>
    <revision>
      <timestamp>2020-04-02T10:48:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox company
| name = Kestrel Motors AG
| logo = [[File:Kestrel.svg|200px]]
| type = [[Public company|Public]]
| revenue = {{increase}} {{€|4.51&amp;nbsp;billion|link=yes}} (2019)&lt;ref name="report" /&gt;
| num_employees = {{circa|9,400}}{{efn|With {{nowrap|part-time}} staff}}
| homepage = {{URL|example.org}}
}}
'''Kestrel Motors''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
    <revision>
      <id>109</id><timestamp>2022-03-21T10:49:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox company
| name = Kestrel Motors AG
| logo = [[File:Kestrel.svg|200px]]
| type = [[Public company|Public]]
| revenue = {{increase}} {{€|5.27&amp;nbsp;billion|link=yes}} (2021)&lt;ref name="report" /&gt;
| num_employees = {{circa|9,400}}{{efn|With {{nowrap|part-time}} staff}}
| homepage = {{URL|example.org}}
}}
'''Kestrel Motors''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
    <revision>
      <id>110</id><timestamp>2024-03-19T10:50:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox company
| name = Kestrel Motors AG
| logo = [[File:Kestrel.svg|200px]]
| type = [[Public company|Public]]
| revenue = {{increase}} {{€|6.08&amp;nbsp;billion|link=yes}} (2023)&lt;ref name="report" /&gt;
| num_employees = {{circa|9,400}}{{efn|With {{nowrap|part-time}} staff}}
| homepage = {{URL|example.org}}
}}
'''Kestrel Motors''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
  </page>
  <page>
    <title>Orrin Capital</title>
    <ns>0</ns>
    <id>4</id>
    <revision>
      <timestamp>2021-07-07T10:51:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox company
| industry = [[Financial services]]
| key_people = {{plainlist|
* [[Ana Voss]]&lt;br /&gt;([[Chairperson|chair]])
* [[Michael T. Dray]] ([[Chief executive officer|CEO]])
}}
| products = {{hlist|Loans|Funds}}
}}
'''Orrin Capital''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
    <revision>
      <id>112</id><timestamp>2024-10-22T10:52:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox company
| industry = [[Financial services]]
| key_people = {{plainlist|
* [[Ana Voss]]&lt;br /&gt;([[Chairperson|chair]])
* Lena Ortiz ([[Chief executive officer|CEO]])
}}
| products = {{hlist|Loans|Funds}}
}}
'''Orrin Capital''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
  </page>
  <page>
    <title>Lumen Air</title>
    <ns>0</ns>
    <id>5</id>
    <revision>
      <id>113</id><timestamp>2021-03-03T10:53:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox airline
| hubs = [[Ostvik Airport]]
| net_income = {{decrease}} {{color|red|US$–2.6 billion}} (2020)
| assets = US$9.1 billion (2020)
}}
'''Lumen Air''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
    <revision>
      <timestamp>2023-03-09T10:54:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox airline
| hubs = [[Ostvik Airport]]
| net_income = {{increase}} US$410 million (2022)
| assets = US$9.3 billion (2020)
}}
'''Lumen Air''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
  </page>
  <page>
    <title>Ada Quill</title>
    <ns>0</ns>
    <id>6</id>
    <revision>
      <id>115</id><timestamp>2012-05-14T10:55:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox officeholder
| name = Ada Quill
| state = [[New Jersey]]
| district = {{ushr|NJ|13|13th}}
| term_start = January 3, 2007
| predecessor = [[Ned Sarr]]
| party = [[Democratic Party (United States)|Democratic]]
}}
'''Ada Quill''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
    <revision>
      <id>116</id><timestamp>2014-08-02T10:56:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox officeholder
| name = Ada Quill
| state = [[New Jersey]]
| district = {{ushr|NJ|8|8th}}
| term_start = January 3, 2007
| predecessor = [[Ned Sarr]]
| party = [[Democratic Party (United States)|Democratic]]
}}
'''Ada Quill''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
  </page>
  <page>
    <title>Luc Ferrand</title>
    <ns>0</ns>
    <id>7</id>
    <revision>
      <timestamp>2010-06-06T10:57:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox congressman
| state = [[Ohio]]
| district = [[Ohio's 17th congressional district|17th]]
| term_start = January 3, 2003
| spouse = Ute
}}
'''Luc Ferrand''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
    <revision>
      <id>118</id><timestamp>2015-02-12T10:58:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox congressman
| state = [[Ohio]]
| district = [[Ohio's 13th congressional district|13th]]
| term_start = January 3, 2013
| spouse = Ute
}}
'''Luc Ferrand''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
  </page>
  <page>
    <title>Norland</title>
    <ns>0</ns>
    <id>8</id>
    <revision>
      <id>119</id><timestamp>2019-10-10T10:59:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox country
| capital = [[Ostvik]]
| leader_title1 = [[Monarchy of Norland|Monarch]]
| leader_name1 = [[Sigrid II]]
| leader_title2 = [[Prime Minister of Norland|Prime Minister]]
| leader_name2 = [[Jan Roth]]
| legislature = [[Norland Assembly]]
}}
'''Norland''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
    <revision>
      <timestamp>2022-12-01T10:00:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox country
| capital = [[Ostvik]]
| leader_title1 = [[Monarchy of Norland|Monarch]]
| leader_name1 = [[Sigrid II]]
| leader_title2 = Speaker
| leader_name2 = Pia Holm
| leader_title3 = {{nowrap|Prime Minister}}
| leader_name3 = [[Ute Lenz]]
| legislature = [[Norland Assembly]]
}}
'''Norland''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
  </page>
  <page>
    <title>Norland Weather Agency</title>
    <ns>0</ns>
    <id>9</id>
    <revision>
      <id>121</id><timestamp>2018-03-03T10:01:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox government agency
| headquarters = Ostvik
| chief1_name = Gen. [[Tim Hale]], [[United States Air Force|USAF]]
| chief1_position = [[Director of Weather|Director]]
| parent_department = Ministry of the Sea
}}
'''Norland Weather Agency''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
    <revision>
      <id>122</id><timestamp>2024-02-20T10:02:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox government agency
| headquarters = Ostvik
| chief1_name = Dr. Mira Sand
| chief1_position = [[Director of Weather|Director]]
| parent_department = Ministry of the Sea
}}
'''Norland Weather Agency''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
  </page>
  <page>
    <title>Ridge Wolves Baseball</title>
    <ns>0</ns>
    <id>10</id>
    <revision>
      <timestamp>2022-05-05T10:03:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox MLB
| established = 1961
| manager = [[Hal Brandt]]
| gm = ''Vacant''
| presbo = [[Sam Ives]]
}}
'''Ridge Wolves Baseball''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
    <revision>
      <id>124</id><timestamp>2024-07-25T10:04:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox MLB
| established = 1961
| manager = [[Hal Brandt]]
| gm = [[Kit Marlow]]
| presbo = [[Ray Dunn]]
}}
'''Ridge Wolves Baseball''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
  </page>
  <page>
    <title>Pia Holm (tennis)</title>
    <ns>0</ns>
    <id>11</id>
    <revision>
      <id>125</id><timestamp>2021-08-09T10:05:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox tennis biography
| plays = Right-handed
| singlestitles = 3
| highestsinglesranking = No. 9
}}
'''Pia Holm (tennis)''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
    <revision>
      <timestamp>2023-09-18T10:06:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox tennis biography
| plays = Right-handed
| singlestitles = 7
| highestsinglesranking = No. 9
}}
'''Pia Holm (tennis)''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
  </page>
  <page>
    <title>Norland Premier League</title>
    <ns>0</ns>
    <id>12</id>
    <revision>
      <id>127</id><timestamp>2022-08-19T10:07:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox football league
| country = {{flag|Norland}}
| teams = 16
| champions = [[Harwick Town F.C.|Harwick Town]] (4th title)
}}
'''Norland Premier League''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
    <revision>
      <id>128</id><timestamp>2023-08-04T10:08:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox football league
| country = {{flag|Norland}}
| teams = 16
| champions = [[Ashby Rovers]] (1st title)&lt;br /&gt;([[2022–23 Norland Premier League|2023]])
}}
'''Norland Premier League''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
  </page>
  <page>
    <title>Quillpad</title>
    <ns>0</ns>
    <id>13</id>
    <revision>
      <timestamp>2020-02-12T10:09:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox software
| developer = [[Kestrel Labs]]
| latest release version = 3.9.2
| latest release date = {{Start date and age|2020|02|11}}
| license = [[MIT License]]
}}
'''Quillpad''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
    <revision>
      <id>130</id><timestamp>2021-05-03T10:10:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox software
| developer = [[Kestrel Labs]]
| latest release version = 3.10.0
| latest release date = {{Start date and age|2021|04|30}}
| license = [[MIT License]]
}}
'''Quillpad''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
  </page>
  <page>
    <title>Lumen One</title>
    <ns>0</ns>
    <id>14</id>
    <revision>
      <id>131</id><timestamp>2020-10-01T10:11:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox mobile phone
| os = '''Original:''' LumenOS 9&lt;br /&gt;'''Current:''' [[LumenOS]] 11.1
| memory = 4&amp;nbsp;GB
}}
'''Lumen One''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
    <revision>
      <timestamp>2022-10-27T10:12:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox mobile phone
| os = '''Original:''' LumenOS 9&lt;br /&gt;'''Current:''' [[LumenOS]] 13.4
| memory = 4&amp;nbsp;GB
}}
'''Lumen One''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
  </page>
  <page>
    <title>University of Ostvik</title>
    <ns>0</ns>
    <id>15</id>
    <revision>
      <id>133</id><timestamp>2017-11-11T10:13:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox university
| established = 1811
| students = 27,227 (2016)
| city = [[Ostvik]]
}}
'''University of Ostvik''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
    <revision>
      <id>134</id><timestamp>2023-01-23T10:14:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox university
| established = 1811
| students = 25,900 &lt;small&gt;(2022)&lt;/small&gt;
| city = [[Ostvik]]
}}
'''University of Ostvik''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
  </page>
  <page>
    <title>Ostvik Harbour Club</title>
    <ns>0</ns>
    <id>16</id>
    <revision>
      <timestamp>2019-02-02T10:15:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox football club
| chairman = Joe Anne Marsh
}}
'''Ostvik Harbour Club''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
    <revision>
      <id>136</id><timestamp>2021-02-02T10:16:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox football club
| chairman = Jo Anne Marsh
}}
'''Ostvik Harbour Club''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
  </page>
  <page>
    <title>Ned Sarr</title>
    <ns>0</ns>
    <id>17</id>
    <revision>
      <id>137</id><timestamp>2015-05-05T10:17:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox person
| birth_place = Ashby
}}
'''Ned Sarr''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
    <revision>
      <timestamp>2019-05-05T10:18:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">{{Short description|An invented subject}}
{{Infobox person
| birth_place = Harwick
}}
'''Ned Sarr''' is invented.

== History ==
Nothing here is true.</text>
    </revision>
  </page>
  <page>
    <title>Harwick Town</title>
    <ns>0</ns>
    <id>18</id>
    <revision>
      <id>139</id><timestamp>2016-02-04T10:19:00Z</timestamp>
      <contributor deleted="deleted" /><model>wikitext</model><format>text/x-wiki</format>
      <text xml:space="preserve">#REDIRECT [[Harwick Town F.C.]]</text>
    </revision>
  </page>
</mediawiki>
