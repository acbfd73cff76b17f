# A model-written workbook whose `photo` column holds the paths of generated images.
source: shapes.xlsx
sheet: Shapes
columns:
  question: input
  photo: {role: input, type: image}
  answer: output
# Every row asks the same question, so only the photo can make two cases duplicates.
compare: [photo]
