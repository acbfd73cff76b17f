"""The words by which a row of units, a total and a note are known.

`TOTAL` is text, because both Python and polars use it.
"""

import re

UNIT = re.compile(
    r"(?i)(?:in |в )?(?:[mk]?g|t|[mck]?m[23²³]?|m?l|m?s|sec|seconds|min|minutes|h|hours|days|years"
    r"|lbs?|oz|ft|pcs|km/h|m/s|kwh?|%|°[cf]?|[$€£₽₴¥]|usd|eur|gbp|rub|uah|units?|-{3,}"
    r"|(?:free )?text|str(?:ing)?|int(?:eger)?|float|number|numeric|bool(?:ean)?|required|optional"
    r"|[мк]?г|т|[мск]?м|м?л|сек|мин|хв|ч|шт|руб|грн|текст|число|строка|рядок)\.?"
)
TOTAL = (
    r"(?:(?:grand |sub[- ]?|sous-)?total[es]?|total général|total general|total geral|sum|average"
    r"|mean|overall|count|(?:общий )?итого?|всего|сумма|среднее|разом|[ув]сього|сума|середнє"
    r"|(?:загальний )?підсумок|(?:ins)?gesamt(?:summe|ergebnis)?|(?:zwischen)?summe|durchschnitt"
    r"|somme|moyenne|suma|promedio|soma|somma|razem|ogółem|totaal|celkem|(?:genel )?toplam"
    r"|合计|总计|小计|合計|總計|総計|小計|平均|합계|총계|المجموع|الإجمالي|कुल)"
)
#: How a remark about the whole table starts.
NOTE = re.compile(
    r"(?i)\*+ ?\w|©|```$"
    r"|(?:sources?|notes?|n\.?b\.?|author|date|version|источник|примечание|джерело"
    r"|примітка|автор|дата|quelle|hinweis|stand|remarque|fuente|fonte|nota|来源|注|备注|出典)"
    r" ?(?:[:\uff1a]|$)"
    r"|(?:checked|prepared|exported|generated|created|compiled|reviewed|approved|(?:last )?updated)"
    r"(?: (?:by|on|at|from)\b|:|$)|(?:проверил|составил|подготовил|перевірив|склав|підготував)"
    r"|(?:erstellt|geprüft) (?:von|am)\b|end of (?:file|report|table|data)|page \d+ of \d+"
    r"|\(?\d+ rows?(?: affected| selected)?\)?$|(?:end|eof|ende|конец|кінець)$"
)
