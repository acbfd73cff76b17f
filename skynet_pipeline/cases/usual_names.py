"""The usual names of the splits. Those of columns are in `table/usual_names.py`."""

#: The words that pin a row to train, val and test.
SPLIT_VALUES = (
    "train training обучение обучающая трейн навчання навчальна entraînement entrenamiento treino "
    "训练 训练集 訓練 학습",
    "val valid validation dev валидация валидационная валідація валідаційна validierung validación "
    "validação 验证 验证集 検証 검증",
    "test testing holdout held_out тест тестовая тестова prueba teste 测试 测试集 テスト 테스트",
)
#: Words that may mean val or test, and so pin no row.
OTHER_SPLIT_VALUES = "eval evaluation"
