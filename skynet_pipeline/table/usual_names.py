"""The usual names of columns, and the usual words in some of them. This module is only data.

Each list runs through English, Russian, Ukrainian, the other European languages, and those of
Asia. Letter case, accents and the marks between words do not count.
"""

QUESTION = """
question questions q x prompt input inputs instruction instructions query text message utterance
sentence problem task request tweet post content body premise hypothesis claim statement
problem_statement payload turns word слово Wort
вопрос вопросы запрос текст сообщение обращение задача задание инструкция промпт вход ввод фраза
предложение текст_вопроса текст_запроса текст_сообщения текст_обращения вопрос_пользователя
вопрос_клиента запрос_пользователя входные_данные
питання запитання запит повідомлення звернення завдання інструкція вхід речення текст_питання
текст_запитання питання_користувача вхідні_дані
Frage Fragen Anfrage Eingabe Nachricht Aufgabe Anweisung Satz requête texte entrée consigne phrase
pregunta preguntas consulta texto mensaje entrada instrucción frase pergunta questão mensagem
instrução domanda testo messaggio richiesta pytanie tekst wiadomość zapytanie vraag bericht otázka
dotaz fråga spørsmål spørgsmål kysymys kérdés întrebare ερώτηση въпрос soru metin mesaj girdi
问题 問題 提问 题目 输入 輸入 文本 指令 提示词 質問 入力 テキスト 질문 입력 텍스트 문제
سؤال السؤال نص النص پرسش سوال שאלה प्रश्न सवाल pertanyaan teks soal câu_hỏi คำถาม
"""

#: Such a question is mostly put to an assistant to answer, and seldom to be classified.
ASKED = "question questions q prompt query вопрос питання запитання Frage pregunta pergunta 问题"

#: What else a model is shown.
CONTEXT = """
context contexts passage passages paragraph document documents article story title system
system_prompt history conversation dialogue choices options choice option image images photo
picture tools functions function schema table
контекст отрывок документ статья заголовок история диалог варианты вариант варианты_ответа
варианты_ответов изображение картинка фото уривок стаття історія діалог варіанти варіант зображення
Kontext Dokument Titel Optionen Bild contexte titre choix contexto pasaje documento título opciones
opción imagen opções imagem contesto opzioni immagine kontekst bağlam seçenekler
上下文 背景 文章 段落 选项 图片 文脈 コンテキスト
選択肢 画像 문맥 지문 이미지 سياق السياق संदर्भ konteks
"""

#: An answer that says that it is the right one.
EXPECTED = """
expected expect expects expectation expectations
gold golden ground_truth ground_truths answer_key ideal chosen preferred
эталон эталонный ожидаемый ожидаемое еталон еталонна очікувана очікуваний очікуване
erwartet erwartete erwartetes Musterlösung attendu attendue esperado esperada gabarito attesa
oczekiwana beklenen 标准答案 正确答案 参考答案 標準答案 期望输出 预期输出 正解 정답
"""
#: These say so too when they stand beside a name of an answer, as in `correct_option`.
RIGHT = """
correct best right true final reference target ground truth
правильный верный правильна вірна richtige korrekte
bonne correcte correcta correta corretta poprawna prawidłowa juiste doğru الصحيحة सही benar
"""
ANSWER = """
answer answers label labels target targets
ответ ответы метка разметка відповідь відповіді мітка
Antwort Antworten réponse réponses étiquette respuesta respuestas etiqueta resposta rótulo risposta
etichetta odpowiedź etykieta antwoord odpověď svar vastaus válasz răspuns απάντηση отговор cevap
yanıt etiket 答案 回答 标签 標籤 答え 解答 ラベル 답변 답 라벨 레이블
جواب الجواب إجابة الإجابة پاسخ תשובה उत्तर जवाब jawaban câu_trả_lời trả_lời đáp_án คำตอบ
"""
SOLUTION = """
solution solutions canonical_solution решение розв'язок розв'язання рішення Lösung solución solução
soluzione rozwiązanie çözüm
"""
#: What a model wrote. It may be the answer, or something that a judge is shown.
REPLY = """
output outputs completion completions reference references response responses reply
actual_output actual_response
выход вывод вихід Ausgabe sortie salida saída uscita
wyjście çıktı 输出 輸出 回复 出力 応答 출력 응답
"""
#: What a reply is checked against, short of the answer itself.
CRITERION = """
assert asserts assertions checks criteria criterion rubric rubrics pass_criteria success_criteria
acceptance_criteria evaluation_criteria eval_criteria grading_criteria grading_notes key_facts
key_points reference_context
критерии критерий критерії критерій Kriterien critères criterios 评分标准
"""
#: Where an answer is to be found.
CITATIONS = """
source sources cite citation citations doc docs documents chunk chunks contexts passages page pages
file files filename url urls section sections id ids
источник источники джерело джерела документы документи
"""
#: A name that begins so is a criterion too, as `must_contain` is.
DEMAND = "must should forbidden banned prohibited должен не_должен запрещённые заборонені"
#: So is one that has one of these after a word for what is right, as `expected_keywords` does.
EVIDENCE = f"""
keyword keywords terms phrases substring substrings contains contain include includes facts points
snippet snippets topics ключевые слова ключові {CITATIONS}
"""
DENIAL = "not no never forbidden banned prohibited не запрещённые заборонені"
#: What only describes a case that has a question and an answer.
DETAIL = """
test_name case_name file_name doc_name synthesizer_name
keywords kind domain subject area theme group subcategory subtopic severity complexity locale
lang language page pages section chapter file filename doc docs chunk chunks sources citation
citations answerable threshold weight
ключевые_слова язык раздел страница файл мова розділ сторінка Sprache Seite langue idioma 语言
"""
#: What changes the right answer to a question in many files, so it is never left out unasked.
SETTING = """
role persona user customer profile mode tone style format audience aspect entity target options
db database variables vars params parameters args arguments роль
"""
#: What is the answer in some files, and only describes the case in others.
OUTCOME = """
intent intents category categories class sentiment topic type result summary
translation verdict stance emotion
интент намерение категория класс тональность тема тип результат перевод намір категорія клас
тональність переклад Kategorie Klasse Thema Ergebnis Übersetzung catégorie classe résultat
traduction categoría clase intención resultado traducción risultato kategoria wynik kategori
类别 分类 意图 结果 カテゴリ 分類 카테고리 분류 فئة श्रेणी
"""
#: Those of them that are also how people sort a list of questions.
SUBJECT = """
category type topic категория тип тема категорія Kategorie Thema catégorie categoría 类别
"""
#: An answer that is known not to be the right one, or is one that is being judged.
REJECTED = """
rejected dispreferred wrong incorrect distractor distractors prediction predicted
anti_answer bad_answer
отклонённый неверный неправильный відхилена невірна неправильна falsche abgelehnt rejetée mauvaise
incorrecta rechazada errada rejeitada sbagliata błędna yanlış 错误答案 不正解 오답
"""

ID = """
id ids uid uuid guid idx index identifier qid pk
ид идентификатор ідентифікатор Kennung identifiant identificador identificativo identyfikator
编号 序号 編號 番号 번호 아이디 معرف
"""
#: An id if no two rows share a value, and it is not all that a model could be shown.
NUMBER = """
n no nr num number key row case # номер пп номер_пп no_пп no_зп номер_зп
номер_вопроса номер_питання Nummer numéro
numer sıra رقم क्रमांक nomor stt
"""

#: Something said about a case, which is no part of it and may give its answer away.
REMARK = """
note notes remark remarks explanation explanations rationale reasoning justification reason cot
reviewer annotator author labeler labeller rater owner assignee created updated modified reviewed
checked annotated labeled labelled verified timestamp metadata meta todo tokens latency confidence
length len duration partition
примечание примечания заметка заметки замечание пояснение объяснение обоснование автор проверил
проверяющий разметчик рецензент примітка примітки нотатка нотатки зауваження пояснення
обґрунтування перевірив
Bemerkung Bemerkungen Anmerkung Anmerkungen Notiz Notizen Erklärung Erläuterung Begründung Autor
Prüfer remarque remarques explication auteur relecteur nota notas observación observaciones
explicación justificación revisor observação observações explicação justificativa spiegazione autore
uwagi uwaga notatka wyjaśnienie uzasadnienie
opmerking opmerkingen toelichting uitleg poznámka notlar
备注 備註 注释 解释 解析 作者 備考 メモ 解説
비고 메모 해설 ملاحظات ملاحظة شرح הערות टिप्पणी व्याख्या
catatan penjelasan keterangan ghi_chú giải_thích หมายเหตุ
"""
#: A remark beside a question. Where there is no question, it may be the text to work on.
COMMENT = """
comment comments description source url link date review feedback
комментарий комментарии описание источник ссылка дата
отзыв коментар коментарі опис джерело посилання
відгук Kommentar Kommentare Beschreibung Quelle Datum commentaire commentaires lien comentario
comentarios descripción fuente fecha descrição fonte commento commenti descrizione komentarz opis
źródło commentaar komentář yorum açıklama kaynak 评论 说明
描述 来源 日期 コメント 説明 出典 댓글 설명 출처
تعليق مصدر komentar
"""
#: A remark beside an answer. Where there is no answer, it may be the label.
GRADE = """
difficulty level tags tag priority version сложность уровень теги приоритет складність рівень
пріоритет Schwierigkeit difficulté dificultad dificuldade difficoltà trudność 难度 難易度 난이도
"""

SPLIT = """
split splits data_split dataset_split сплит выборка разбиение спліт вибірка розбиття Aufteilung
partición partição podział 划分 数据集划分 分割 분할
"""

#: The words that pin a row to train, val and test.
_SPLIT_VALUES = (
    "train training обучение обучающая трейн навчання навчальна entraînement entrenamiento treino "
    "训练 训练集 訓練 학습",
    "val valid validation dev валидация валидационная валідація валідаційна validierung validación "
    "validação 验证 验证集 検証 검증",
    "test testing holdout held_out тест тестовая тестова prueba teste 测试 测试集 テスト 테스트",
)
PINS = {word: split for split, words in enumerate(_SPLIT_VALUES) for word in words.split()}
#: Words that may mean val or test, and so pin no row.
OTHER_SPLIT_VALUES = "eval evaluation"

STATUS = """
status state статус состояние стан Zustand statut état estado stato stan durum 状态 狀態 状態
ステータス 상태 الحالة
"""
#: A status of a row that is no longer a case, or the name of a column that marks such rows.
RETIRED = """
archived deleted removed deprecated obsolete retired disabled inactive trashed discarded excluded
архив в_архиве архивный удалён удалено удалена устарел устарело отключён неактивен архів в_архіві
архівний видалено видалений застарілий archiviert
gelöscht veraltet inaktiv archivé supprimé obsolète
archivado eliminado obsoleto inactivo arquivado
excluído archiviato eliminato zarchiwizowany usunięty
已归档 已删除 归档 删除 アーカイブ 削除 削除済み 보관됨 삭제됨
"""
#: The name of a column that marks the rows that are still cases.
ACTIVE = "active enabled активен активный активний aktiv actif activo ativo attivo"
#: A judgement of a reply.
VERDICTS = """
pass fail passed failed good bad correct incorrect right wrong true false yes no 0 1 ok safe unsafe
helpful unhelpful faithful unfaithful hallucinated acceptable unacceptable да нет так ні
"""
YES = "true yes y x 1 да так ja oui sí sim tak 是 はい"
NO = "false no n 0 нет ні nein non não nie 否 いいえ"
